import Type, { type Static, type TObject, type TProperties } from "typebox";
import { CHANNEL_MODES } from "../../accounts/inbox-settings.ts";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import type { ActionName, InputOf } from "../../admin/actions.ts";
import { FEE_KINDS } from "../../billing/payments.ts";
import { DAY_MS } from "../../support/clock.ts";
import { among, text } from "../schemas.ts";

const { Optional } = Type;
/** A misspelt field is refused, or a change that was meant would silently not be made. */
const fields = <Properties extends TProperties>(properties: Properties) =>
  Type.Object(properties, { additionalProperties: false, description: "a JSON object" });
const oneOf = <Value extends string>(values: readonly Value[]) => Type.Unsafe<Value>(among(values));
const whole = (maximum: number) =>
  Type.Integer({ minimum: 0, maximum, description: `a whole number from 0 to ${maximum}` });
const word = text(1, 320);
const words = Type.Array(word, {
  minItems: 1,
  maxItems: 10_000,
  description: "an array of strings",
});
const yesOrNo = Type.Boolean({ description: "true or false" });
const windowMs = whole(90 * DAY_MS);
const terms = Optional(
  Type.Unsafe<Record<string, unknown>>({ type: "object", description: "an object of terms" }),
);

const none = fields({});
const account = word;
const ofAccount = fields({ account });
const posting = { account, amountMicros: whole(Number.MAX_SAFE_INTEGER), key: word };
const sender = { account, address: word, channel: Optional(oneOf(CHANNELS)) };
const optOutChannel = Optional(oneOf([...CHANNELS, "inbox"] as const));
const optOut = fields({ account, address: word, channel: optOutChannel });
const unknowns = {
  account: Optional(word),
  provider: Optional(word),
  code: Optional(word),
  since: Optional(word),
  until: Optional(word),
};

const SCHEMAS = {
  "account list": none,
  "account show": ofAccount,
  "account statement": fields({
    account,
    period: Optional(word),
    format: Optional(oneOf(["json", "csv"])),
  }),
  "account create": fields({ name: word, plan: Optional(word) }),
  "account set": fields({
    account,
    plan: Optional(word),
    endTerm: Optional(yesOrNo),
    terms,
    paid: Optional(yesOrNo),
    restrictedContent: Optional(yesOrNo),
    requiresKey: Optional(yesOrNo),
    repeatWindowMs: Optional(windowMs),
  }),
  "account pause": ofAccount,
  "account resume": ofAccount,
  "account topup": fields(posting),
  "account fee": fields({ ...posting, kind: oneOf(FEE_KINDS) }),
  "plan list": none,
  "plan set": fields({ name: word, from: Optional(word), terms }),
  "inbox show": ofAccount,
  "inbox set": fields({
    account,
    sms: Optional(oneOf(CHANNEL_MODES)),
    whatsapp: Optional(oneOf(CHANNEL_MODES)),
    businessName: Optional(word),
    nudgeDelayMs: Optional(windowMs),
    lowBalanceCredits: Optional(whole(1e9)),
    whatsappTemplate: Optional(word),
    whatsappLanguage: Optional(word),
  }),
  "credential create": fields({ account, name: Optional(word), permissions: Optional(words) }),
  "credential rotate": fields({ accessKeyId: word, graceMs: Optional(windowMs) }),
  "credential revoke": fields({ accessKeyId: word }),
  "sender add": fields({ ...sender, providers: words }),
  "sender remove": fields(sender),
  "provider list": none,
  "provider pause": fields({ name: word }),
  "provider resume": fields({ name: word }),
  "unknown list": fields(unknowns),
  "unknown resolve": fields({
    ...unknowns,
    verdict: oneOf(["sent", "failed", "resend"] as const),
    ids: Optional(words),
    all: Optional(yesOrNo),
    dryRun: Optional(yesOrNo),
    by: Optional(word),
    note: Optional(text(1, 2000)),
  }),
  "opt-out list": ofAccount,
  "opt-out add": optOut,
  "opt-out remove": optOut,
  "opt-out import": fields({
    account,
    channel: optOutChannel,
    column: Optional(word),
    csv: Type.String({ description: "the list's text" }),
  }),
  "recipient export": fields({ account, address: word }),
  "recipient erase": fields({ account, address: word }),
  "token list": none,
  "token create": fields({ name: word, readOnly: Optional(yesOrNo) }),
  "token revoke": fields({ id: word }),
  "recovery show": none,
  "recovery acknowledge": none,
  "recovery replication": fields({ synchronous: yesOrNo }),
  log: fields({ before: Optional(word) }),
  audit: none,
};

/** This stops compiling if an action has no schema, or one that lets through what it cannot take. */
export const INPUT_SCHEMAS: {
  [Name in ActionName]: Static<(typeof SCHEMAS)[Name]> extends InputOf<Name> ? TObject : never;
} = SCHEMAS;
