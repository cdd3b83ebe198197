import Type, { type Static, type TObject, type TProperties } from "typebox";
import { CHANNEL_MODES } from "../../accounts/inbox-settings.ts";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import type { ActionName, InputOf } from "../../admin/actions.ts";
import { FEE_KINDS } from "../../billing/payments.ts";
import { RANGE_NAMES } from "../../insight/figures.ts";
import { SEARCH_FIELDS } from "../../insight/search.ts";
import { MESSAGE_TYPES } from "../../messages/content.ts";
import { MESSAGE_STATUSES } from "../../messages/states.ts";
import { DAY_MS } from "../../support/clock.ts";
import { DELIVERY_STATUSES } from "../../webhooks/deliveries.ts";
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
const ofId = fields({ id: word });
const scope = fields({ account: Optional(word), range: Optional(oneOf(RANGE_NAMES)) });
const format = Optional(oneOf(["json", "csv"]));
const limit = Optional(
  Type.String({ pattern: "^[1-9]\\d{0,5}$", description: "a whole number from 1" }),
);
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
    format,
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
  "provider health": none,
  "unknown list": fields({ ...unknowns, limit }),
  "unknown resolve": fields({
    ...unknowns,
    verdict: oneOf(["sent", "failed", "resend"] as const),
    ids: Optional(words),
    all: Optional(yesOrNo),
    asOf: Optional(word),
    dryRun: Optional(yesOrNo),
    by: Optional(word),
    note: Optional(text(1, 2000)),
  }),
  "opt-out list": fields({ account, address: Optional(word), limit }),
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
  "token revoke": ofId,
  "recovery show": none,
  "recovery acknowledge": none,
  "recovery replication": fields({ synchronous: yesOrNo }),
  log: fields({ before: Optional(word) }),
  audit: none,
  attention: none,
  overview: scope,
  mistakes: scope,
  "message list": fields({
    account: Optional(word),
    q: Optional(word),
    by: Optional(oneOf(SEARCH_FIELDS)),
    status: Optional(oneOf(MESSAGE_STATUSES)),
    type: Optional(oneOf(MESSAGE_TYPES)),
    since: Optional(word),
    until: Optional(word),
    before: Optional(word),
    format,
  }),
  "message show": ofId,
  "webhook list": fields({ account: Optional(word) }),
  "webhook deliveries": fields({
    id: word,
    status: Optional(oneOf(DELIVERY_STATUSES)),
    before: Optional(word),
  }),
  "webhook replay": fields({ id: word, eventId: Optional(word) }),
  "webhook pause": ofId,
  "webhook resume": ofId,
  "sandbox list": ofAccount,
  "sandbox send": fields({
    account,
    channel: oneOf(["sms", "email"] as const),
    to: word,
    subject: Optional(word),
    body: text(1, 1600),
    key: text(1, 128),
  }),
  "sandbox reply": fields({ account, from: word, body: text(1, 1600) }),
};

/** This stops compiling if an action has no schema, or one that lets through what it cannot take. */
export const INPUT_SCHEMAS: {
  [Name in ActionName]: Static<(typeof SCHEMAS)[Name]> extends InputOf<Name> ? TObject : never;
} = SCHEMAS;
