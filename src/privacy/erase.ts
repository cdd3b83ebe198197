import { setTimeout as sleep } from "node:timers/promises";
import { loadStanding } from "../accounts/authenticator.ts";
import type { Database } from "../db/database.ts";
import { isMovingAway } from "../db/gap.ts";
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import { KeyBook } from "../idempotency/keys.ts";
import { replyMeterOf } from "../inbound/answer.ts";
import { armedOf } from "../inbox/updates.ts";
import { ERASED } from "../messages/content.ts";
import { type Desk, type KeyedRequest, keyed } from "../messages/intake.ts";
import { type Contact, contactOf, OptOuts } from "../recipients/opt-outs.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { blankMessage } from "./blank.ts";
import { PERSONAL, REPLY_TEXT, scrubAnswer, scrubEvent } from "./scrub.ts";
import { type Items, loadItems, startSearch, type Traces } from "./traces.ts";

/** The updates and messages of one commit. This many hold the lock for some 40 ms. */
const STEP_ITEMS = 500;
/** Lets another process take SQLite's lock, which it tries for each millisecond. */
const STEP_PAUSE_MS = 3;

interface RepliesErased {
  readonly whatsAppReplies: number;
  readonly webhookEvents: number;
  readonly replyMeters: number;
}

export interface WhatsAppErasure extends RepliesErased {
  readonly consentWithdrawn: boolean;
  readonly firstErasedAtMs: number;
}

const NO_ITEMS = {
  updates: 0,
  /** Of every kind, and from either API. */
  messages: 0,
  emailAttempts: 0,
  paidSends: 0,
  links: 0,
  cancelledSends: 0,
  storedAnswers: 0,
  webhookEvents: 0,
  whatsAppReplies: 0,
};

type ItemCounts = Readonly<typeof NO_ITEMS>;

export interface Erasure extends RepliesErased, ItemCounts {
  readonly stopsKept: number;
  readonly suppressionsKept: number;
  readonly wasKnown: boolean;
}

/** Reads all that it needs, and gives the function that does the writing. */
type Eraser<Report> = (
  tx: Transaction,
  person: Contact,
  traces: Traces,
  earlier?: ItemCounts,
) => Promise<() => Report>;

type Asker = Pick<KeyedRequest<unknown, unknown>, "caller" | "key">;

/** Each erasure is an operation of its own, so that it sees what the one before it left. */
export async function erasing<Report>(db: Database, person: Contact, eraser: Eraser<Report>) {
  const search = await startSearch(db, person);
  let earlier: ItemCounts | undefined;
  return {
    operation: keyed(
      async (_reader, _inputs, locked): Promise<Desk<undefined, Report>> => {
        const tx = await locked;
        return { admit: await eraser(tx, person, await search.finish(tx), earlier) };
      },
      { does: "stop" },
    ),
    /** For a full erasure, before the operation. */
    async leadUp(asker: Asker): Promise<void> {
      earlier = await eraseMost(db, person, search.found, (tx) => wouldRun(tx, asker));
    },
  };
}

/** A request that is to be refused or replayed must erase nothing on its way there. */
async function wouldRun(tx: Transaction, { caller, key }: Asker): Promise<boolean> {
  const [stands, keys] = await Promise.all([loadStanding(tx, [caller]), KeyBook.load(tx, [key])]);
  return stands(caller, tx.nowMs) && !isMovingAway(tx.gap) && !(key && keys.stored(tx, key));
}

export async function erase(db: Database, person: Contact): Promise<Erasure> {
  const search = await startSearch(db, person);
  const earlier = await eraseMost(db, person, search.found);
  return db.transaction([person.account_id], async (tx) =>
    (await eraseAll(tx, person, await search.finish(tx), earlier))(),
  );
}

/**
 * Erases all but one step's worth of their items, in commits that let sends through. Whatever leads
 * from the person to an item stays until the last commit, so a repeat finishes what a crash left.
 */
async function eraseMost(
  db: Database,
  person: Contact,
  found: Set<string>,
  mayGoOn = async (_: Transaction) => true,
): Promise<ItemCounts> {
  const updates = await db.rowsBy("updates", "recipient_id", [person.id], ["id"]);
  // The newest go first, as they are the likeliest to be still queued.
  const ids = [...found, ...updates.map(({ id }) => id)].sort();
  let counts: ItemCounts = NO_ITEMS;
  while (ids.length > STEP_ITEMS) {
    const stepIds = ids.splice(-STEP_ITEMS);
    const step = await db.transaction([person.account_id], async (tx) => {
      if (!(await mayGoOn(tx))) return undefined;
      const items = await loadItems(tx, person, stepIds);
      return { ...items, counts: (await eraseItems(tx, person, items, counts))() };
    });
    if (!step) break;
    counts = step.counts;
    for (const { message } of step.messages) found.delete(message.id);
    await sleep(STEP_PAUSE_MS);
  }
  return counts;
}

/** Each goes with the events and stored answers that tell of it, or of one of `otherIds`. */
async function eraseItems(
  tx: Transaction,
  { account_id }: Contact,
  items: Items,
  earlier: ItemCounts,
  otherIds: readonly string[] = [],
): Promise<() => ItemCounts> {
  const { updates, messages, addresses } = items;
  const updateIds = updates.map(({ id }) => id);
  const messageIds = new Set(messages.map(({ message }) => message.id));
  const subjectIds = [...otherIds, ...messageIds, ...updateIds];
  const [events, subscribers, mentions] = await Promise.all([
    tx.rowsBy("webhook_deliveries", "subject_id", subjectIds),
    Subscribers.load(tx, [account_id]),
    tx.rowsBy("key_mentions", "item_id", subjectIds, ["key_hash"]),
  ]);
  const answers = await tx.rowsBy("idempotency_keys", "hash", [
    ...mentions.map(({ key_hash }) => key_hash),
    ...messages.flatMap(({ message }) => message.key_hash ?? []),
  ]);

  return () => {
    const cancelled = messages.filter((tracked) =>
      blankMessage(tx, subscribers, tracked, addresses),
    );
    tx.deleteBy("updates", "id", updateIds);
    const nudges = messages.filter(({ message }) => message.purpose === "nudge");
    const emails = nudges.filter(({ message }) => message.type === "email");
    const counts: typeof NO_ITEMS = {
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
      whatsAppReplies: whatsAppRepliesIn(items).length,
    };
    for (const name of Object.keys(counts) as (keyof ItemCounts)[]) counts[name] += earlier[name];
    return counts;
  };
}

/** Opt-outs stay as keyed hashes, and the ledger holds nothing personal. */
export const eraseAll: Eraser<Erasure> = async (tx, person, traces, earlier = NO_ITEMS) => {
  const { account_id } = person;
  const { verifications, contacts } = traces;
  const contactIds = contacts.map(({ id }) => id);
  const [optOuts, dropMeters, eraseTheRest] = await Promise.all([
    tx.rowsBy("opt_outs", "id", contactIds),
    loadReplyMeters(tx, contacts),
    eraseItems(tx, person, traces, earlier, [person.id, ...verifications.map(({ id }) => id)]),
  ]);

  return () => {
    tx.erases = true;
    const counts = eraseTheRest();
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
    return {
      ...counts,
      replyMeters: dropMeters(),
      stopsKept: kept.length - suppressions.length,
      suppressionsKept: suppressions.length,
      wasKnown: counts.updates > 0 || Boolean(traces.directory.find(person)?.email),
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
    tx.erases = true;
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

const whatsAppRepliesIn = ({ messages }: Items) =>
  messages.filter(({ message }) => message.purpose === "inbound" && message.type === "whatsapp");

/** Gives the function that drops them, and says how many there were. */
async function loadReplyMeters(tx: Transaction, contacts: readonly Contact[]) {
  const meters = await tx.rowsBy("meters", "id", contacts.map(replyMeterOf));
  return () => {
    for (const { id } of meters) tx.execute(query.deleteFrom("meters").where("id", "=", id));
    return meters.length;
  };
}
