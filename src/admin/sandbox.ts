// A pretend phone and mailbox: the far end of an account's sandbox.
import { randomUUID } from "node:crypto";
import { findAccount } from "../accounts/accounts.ts";
import { OPERATOR } from "../accounts/authenticator.ts";
import { SANDBOX } from "../accounts/routes.ts";
import { SANDBOX_ADDRESSES } from "../accounts/senders.ts";
import { query } from "../db/query.ts";
import { bindKey } from "../idempotency/keys.ts";
import { receiveFor } from "../inbound/receive.ts";
import { contentOf, summaryOf } from "../insight/message-view.ts";
import { idAt, SANDBOX_KEY_SCOPE } from "../insight/search.ts";
import { type Content, emailTo, extrasOf } from "../messages/content.ts";
import { draftMessage, meaningOf } from "../messages/draft.ts";
import { keyed } from "../messages/intake.ts";
import { linkOf } from "../messages/nudge-link.ts";
import { type Admission, Outbox } from "../messages/outbox.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { DAY_MS } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";
import type { Admin, OfAccount } from "./admin.ts";

const SHOWN = 100;
const LOOKED_AT = 20_000;
/** Apart from the account's own, so that trying things out uses up none of those. */
const KEYS = { scope: SANDBOX_KEY_SCOPE, keepMs: 90 * DAY_MS, storesRefusals: true };
/** The area code 555, and the exchange 555 of the area 500, belong to nobody. */
const FICTIONAL = /^\+1(555|500555)/;

const sending = keyed(Outbox.load, { does: "send" });

/** Oldest first, whoever sent them. */
export async function list({ db, isReadOnly }: Admin, input: OfAccount) {
  const { id, name } = await findAccount(db, input.account);
  const messages = await db.all(
    query
      .selectFrom("messages")
      .selectAll()
      .where("account_id", "=", id)
      .where("id", ">=", (await idAt(db, LOOKED_AT)) ?? "")
      .where("route", "=", SANDBOX)
      .orderBy("id", "desc")
      .limit(SHOWN),
  );
  return {
    messages: messages.reverse().map((message) => {
      const { nudge } = extrasOf(message);
      // The link signs in, and whoever is signed in can unsubscribe.
      const link = nudge && !isReadOnly ? linkOf(db, message.id, nudge) : null;
      const { html: _, ...content } = contentOf(message);
      return { ...summaryOf(message, new Map([[id, name]])), ...content, link };
    }),
  };
}

interface Composed extends OfAccount {
  readonly channel: "sms" | "email";
  readonly to: string;
  readonly subject?: string;
  readonly body: string;
  readonly key: string;
}

/** Through the same key mechanism and rules as a send on the API. */
export async function send(
  { db }: Admin,
  { account, channel, to: typed, subject, body, key }: Composed,
) {
  const { id: accountId } = await findAccount(db, account);
  const { normalise, expected } = RECIPIENT_ADDRESSES[channel];
  const to = normalise(typed);
  if (!to) throw new InputError(`The recipient must be ${expected}.`);
  if (channel === "email" && !subject) throw new InputError("An email needs a subject.");
  const email = subject && channel === "email" ? emailTo(to, subject) : undefined;
  const content: Content = {
    type: channel,
    from: SANDBOX_ADDRESSES[channel],
    to,
    body,
    tags: [],
    extras: { email },
  };

  const decision = await db.submit(sending, {
    caller: { credentialId: OPERATOR, accountId, grant: null },
    key: bindKey(KEYS, accountId, key, meaningOf(content)),
    input: draftMessage(db, accountId, "send", content),
    answer(admission: Admission) {
      if ("reason" in admission)
        return { status: 422, body: JSON.stringify({ code: admission.reason }) };
      const {
        message: { id: messageId },
        isRepeat,
      } = admission;
      const body = JSON.stringify({ messageId, to, repeat: isRepeat || undefined });
      return { status: 202, body, messageId, mentions: isRepeat ? [messageId] : undefined };
    },
  });
  if (decision.kind === "conflict") return { outcome: "conflict" as const };
  if (!("answer" in decision))
    throw new InputError("Sending is held. See `sendonce recovery show`.");
  const { messageId, code, repeat }: { messageId?: string; code?: string; repeat?: true } =
    JSON.parse(decision.answer.body);
  const replayed = decision.kind === "replay";
  return code
    ? { outcome: "refused" as const, code, replayed }
    : { outcome: "accepted" as const, messageId, replayed, repeat };
}

/** Its keywords change consent for real, so it must not speak for a real person. */
export async function reply({ db }: Admin, input: OfAccount & { from: string; body: string }) {
  const from = RECIPIENT_ADDRESSES.sms.normalise(input.from);
  if (!from || !FICTIONAL.test(from))
    throw new InputError(
      "Only a number that starts +1 555 can reply here. A STOP or START from another would change a real person's consent.",
    );
  const { id: account_id } = await findAccount(db, input.account);
  const address = SANDBOX_ADDRESSES.sms;
  const sender = {
    account_id,
    channel: "sms",
    address,
    writtenTo: address,
    route: SANDBOX,
    profile_id: null,
  } as const;
  await receiveFor(db, SANDBOX, sender, {
    providerRef: randomUUID(),
    type: "sms",
    from,
    to: [address],
    content: { body: input.body },
  });
  return { from };
}
