import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import { replyMeterOf } from "../inbound/answer.ts";
import { armedOf } from "../inbox/updates.ts";
import { ERASED } from "../messages/content.ts";
import { type Desk, type KeyedOperation, keyed } from "../messages/intake.ts";
import { type Contact, contactOf, OptOuts } from "../recipients/opt-outs.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { blankMessage } from "./blank.ts";
import { PERSONAL, REPLY_TEXT, scrubAnswer, scrubEvent } from "./scrub.ts";
import { startSearch, type Traces } from "./traces.ts";

interface RepliesErased {
  readonly whatsAppReplies: number;
  readonly webhookEvents: number;
  readonly replyMeters: number;
}

export interface WhatsAppErasure extends RepliesErased {
  readonly consentWithdrawn: boolean;
  readonly firstErasedAtMs: number;
}

export interface Erasure extends RepliesErased {
  readonly updates: number;
  /** Of every kind, and from either API. */
  readonly messages: number;
  readonly emailAttempts: number;
  readonly paidSends: number;
  readonly links: number;
  readonly cancelledSends: number;
  readonly storedAnswers: number;
  readonly stopsKept: number;
  readonly suppressionsKept: number;
  readonly wasKnown: boolean;
}

/** Reads all that it needs, and gives the function that does the writing. */
type Eraser<Report> = (tx: Transaction, person: Contact, traces: Traces) => Promise<() => Report>;

/** Each erasure is an operation of its own, so that it sees what the one before it left. */
export async function erasing<Report>(
  db: Database,
  person: Contact,
  eraser: Eraser<Report>,
): Promise<KeyedOperation<undefined, Report>> {
  const finishSearch = await startSearch(db, person);
  return keyed(
    async (_reader, _inputs, locked): Promise<Desk<undefined, Report>> => {
      const tx = await locked;
      return { admit: await eraser(tx, person, await finishSearch(tx)) };
    },
    { does: "stop" },
  );
}

/** Opt-outs stay as keyed hashes, and the ledger holds nothing personal. */
export const eraseAll: Eraser<Erasure> = async (tx, person, traces) => {
  const { account_id } = person;
  const { updates, messages, verifications, contacts, addresses } = traces;
  const contactIds = contacts.map(({ id }) => id);
  const messageIds = new Set(messages.map(({ message }) => message.id));
  const subjectIds = [person.id, ...messageIds, ...updates.map(({ id }) => id)];
  const [optOuts, events, subscribers, dropMeters] = await Promise.all([
    tx.rowsBy("opt_outs", "id", contactIds),
    tx.rowsBy("webhook_deliveries", "subject_id", subjectIds),
    Subscribers.load(tx, [account_id]),
    loadReplyMeters(tx, contacts),
  ]);
  const mentions = await tx.rowsBy("key_mentions", "item_id", [
    ...subjectIds,
    ...verifications.map(({ id }) => id),
  ]);
  const answers = await tx.rowsBy("idempotency_keys", "hash", [
    ...mentions.map(({ key_hash }) => key_hash),
    ...messages.flatMap(({ message }) => message.key_hash ?? []),
  ]);

  return () => {
    const cancelled = messages.filter((tracked) =>
      blankMessage(tx, subscribers, tracked, addresses),
    );
    tx.execute(query.deleteFrom("updates").where("recipient_id", "=", person.id));
    tx.execute(query.deleteFrom("recipients").where("id", "=", person.id));
    tx.execute(
      query
        .deleteFrom("further_recipients")
        .where("account_id", "=", account_id)
        .where("address", "=", person.address),
    );
    for (const { id, expires_at_ms } of verifications) {
      tx.update("verifications", {
        id,
        recipient: ERASED,
        code: "",
        expires_at_ms: Math.min(expires_at_ms, tx.nowMs),
      });
    }
    const named = optOuts.filter(({ address }) => address !== ERASED);
    for (const { id } of named) tx.update("opt_outs", { id, address: ERASED });

    const kept = named.filter(({ lifted_at_ms }) => lifted_at_ms === null);
    const suppressions = kept.filter(({ channel }) => channel === "email" || channel === "inbox");
    const nudges = messages.filter(({ message }) => message.purpose === "nudge");
    const emails = nudges.filter(({ message }) => message.type === "email");
    return {
      updates: updates.length,
      messages: messages.length,
      emailAttempts: emails.flatMap(({ attempts }) => attempts).length,
      paidSends: nudges.length - emails.length,
      links: nudges.length,
      cancelledSends:
        cancelled.length + updates.filter((update) => armedOf(update).escalation).length,
      storedAnswers: answers.filter((answer) => scrubAnswer(tx, answer, addresses, messageIds))
        .length,
      webhookEvents: events.filter((event) => scrubEvent(tx, event, addresses, PERSONAL)).length,
      whatsAppReplies: whatsAppRepliesIn(traces).length,
      replyMeters: dropMeters(),
      stopsKept: kept.length - suppressions.length,
      suppressionsKept: suppressions.length,
      wasKnown: updates.length > 0 || Boolean(traces.directory.find(person)?.email),
    };
  };
};

/** Erases their WhatsApp replies, and stops that channel for good: not even their START lifts it. */
export const eraseWhatsApp: Eraser<WhatsAppErasure> = async (tx, person, traces) => {
  const { directory, phones, addresses } = traces;
  const contacts = phones.map((phone) => contactOf(tx, person.account_id, "whatsapp", phone));
  const replies = whatsAppRepliesIn(traces);
  const [optOuts, events, subscribers, dropMeters] = await Promise.all([
    OptOuts.load(tx, contacts),
    tx.rowsBy("webhook_deliveries", "subject_id", [
      person.id,
      ...replies.map(({ message }) => message.id),
    ]),
    Subscribers.load(tx, [person.account_id]),
    loadReplyMeters(tx, contacts),
  ]);

  return () => {
    const earlierMs = directory.find(person)?.whatsapp_erased_at_ms;
    const firstErasedAtMs = earlierMs ?? tx.nowMs;
    const hadStopped = contacts[0] !== undefined && optOuts.blocking(contacts[0]) !== undefined;
    // This must not be what stores an address, least of all one that has just been erased.
    const email = directory.find(person)?.email ?? ERASED;
    directory.change(tx, person, { email, whatsapp_erased_at_ms: firstErasedAtMs });
    for (const contact of contacts) optOuts.add(tx, contact, "erased");
    for (const reply of replies) blankMessage(tx, subscribers, reply, addresses);
    return {
      whatsAppReplies: replies.length,
      webhookEvents: events.filter((event) => scrubEvent(tx, event, addresses, REPLY_TEXT)).length,
      replyMeters: dropMeters(),
      consentWithdrawn: !earlierMs && !hadStopped,
      firstErasedAtMs,
    };
  };
};

const whatsAppRepliesIn = ({ messages }: Traces) =>
  messages.filter(({ message }) => message.purpose === "inbound" && message.type === "whatsapp");

/** Gives the function that drops them, and says how many there were. */
async function loadReplyMeters(tx: Transaction, contacts: readonly Contact[]) {
  const meters = await tx.rowsBy("meters", "id", contacts.map(replyMeterOf));
  return () => {
    for (const { id } of meters) tx.execute(query.deleteFrom("meters").where("id", "=", id));
    return meters.length;
  };
}
