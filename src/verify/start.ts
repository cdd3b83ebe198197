import { randomInt } from "node:crypto";
import { SANDBOX } from "../accounts/routes.ts";
import { defaultSender, type Sender } from "../accounts/senders.ts";
import { Meters } from "../billing/meters.ts";
import { termsOf } from "../billing/plans.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Draft, draftMessage } from "../messages/draft.ts";
import { type Desk, keyed } from "../messages/intake.ts";
import type { Message } from "../messages/message.ts";
import { Outbox, type Refusal } from "../messages/outbox.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { MINUTE_MS } from "../support/clock.ts";
import { indexBy } from "../support/collections.ts";
import { newId } from "../support/ids.ts";
import { type CapReached, capsOf, checkCaps, countCode } from "./caps.ts";
import { type CodeTemplate, wordCode } from "./templates.ts";
import { COOLDOWN_MS, LIFETIME_MS, type Verification } from "./verification.ts";

/** A code with less than this to live could not be read and typed in time, so it is not resent. */
const USEFUL_LIFE_MS = MINUTE_MS;

export interface Start {
  readonly channel: Verification["channel"];
  readonly contact: Contact;
  readonly templateId: string | undefined;
  readonly senderId: number | undefined;
}

export type StartRefusal =
  | Refusal
  | CapReached
  | { readonly reason: "no_sender" | "template_not_found" | "template_requires_own_number" };

interface CodeDraft extends Draft {
  readonly sandbox: Verification["sandbox"];
}

/** A sandbox code can be looked up, so it must never be the one that a real message carries. */
const slotOf = (contactId: string, { sandbox }: Pick<Verification, "sandbox">) =>
  `${contactId}/${sandbox}`;

interface Loaded {
  readonly drafts: Map<Start, CodeDraft | StartRefusal>;
  /** The verifications that can still be resent, by slot. */
  readonly pending: Map<string, Verification>;
  /** The ids of their messages that have yet to reach a provider. */
  readonly unsent: Set<string>;
  readonly meters: Meters;
  readonly outbox: Outbox;
}

export const startVerifications = keyed(loadDesk, { does: "send" });

async function loadDesk(
  reader: Reader,
  starts: readonly Start[],
  locked: Promise<Transaction>,
): Promise<Desk<Start, Verification | StartRefusal>> {
  const contacts = starts.map((start) => start.contact);
  const [senders, templates, tx] = await Promise.all([
    reader.rowsBy(
      "senders",
      "account_id",
      contacts.map((contact) => contact.account_id),
    ),
    reader.rowsBy(
      "verify_templates",
      "id",
      starts.flatMap((start) => start.templateId ?? []),
    ),
    locked,
  ]);
  const drafts = new Map(starts.map((start) => [start, draftOf(tx, start, senders, templates)]));
  const meterIds = contacts.flatMap((contact) => capsOf(tx, contact).map((cap) => cap.meterId));
  const [rows, meters, outbox] = await Promise.all([
    reader.rowsBy(
      "verifications",
      "recipient_id",
      contacts.map((contact) => contact.id),
    ),
    Meters.load(reader, meterIds),
    Outbox.load(
      reader,
      [...drafts.values()].filter((draft) => "content" in draft),
      locked,
    ),
  ]);
  const useful = rows.filter(
    (row) => row.status === "pending" && row.expires_at_ms >= tx.nowMs + USEFUL_LIFE_MS,
  );
  const messages = await reader.rowsBy(
    "messages",
    "id",
    useful.map((row) => row.message_id),
  );
  const unsent = new Set(messages.filter(({ status }) => status === "queued").map(({ id }) => id));
  const loaded = {
    drafts,
    pending: indexBy(useful, (row) => slotOf(row.recipient_id, row)),
    unsent,
    meters,
    outbox,
  };
  return { admit: (tx, start, keyHash) => admit(tx, start, keyHash, loaded) };
}

function draftOf(
  reader: Reader,
  { channel, contact, templateId, senderId }: Start,
  senders: readonly Sender[],
  templates: readonly CodeTemplate[],
): CodeDraft | StartRefusal {
  const isOwn = (row: Sender | CodeTemplate) =>
    row.account_id === contact.account_id && row.channel === channel;
  const template = templates.filter(isOwn).find(({ id }) => id === templateId);
  if (templateId && !template) return { reason: "template_not_found" };
  const own = senders.filter(isOwn);
  const named = own.find(({ id }) => id === senderId);
  if (template && channel === "sms" && !named) return { reason: "template_requires_own_number" };
  const sender = senderId === undefined ? defaultSender(own, channel) : named;
  if (!sender) return { reason: "no_sender" };
  const content = wordCode(channel, sender.address, contact.address, template);
  const sandbox = sender.route === SANDBOX ? 1 : 0;
  return { ...draftMessage(reader, contact.account_id, "verify", content), sandbox };
}

function admit(
  tx: Transaction,
  start: Start,
  keyHash: string | null,
  { drafts, pending, unsent, meters, outbox }: Loaded,
): Verification | StartRefusal {
  const draft = drafts.get(start) ?? { reason: "no_sender" };
  if ("reason" in draft) return draft;
  const slot = slotOf(start.contact.id, draft);
  const earlier = pending.get(slot);
  if (earlier && (tx.nowMs < earlier.sent_at_ms + COOLDOWN_MS || unsent.has(earlier.message_id))) {
    return earlier;
  }
  const caps = capsOf(tx, start.contact);
  const capReached = checkCaps(meters, caps, tx.nowMs);
  if (capReached) return capReached;

  // A resend carries the same code, so a slow first text still works and no guesses are won.
  const code = earlier?.code ?? String(randomInt(1_000_000)).padStart(6, "0");
  const ttlMs = earlier ? earlier.expires_at_ms - tx.nowMs : LIFETIME_MS;
  const content = { ...draft.content, extras: { ...draft.content.extras, code, ttlMs } };
  const admission = outbox.admit(tx, { ...draft, content }, keyHash);
  if ("reason" in admission) return admission;
  countCode(tx, meters, caps);

  const verification = earlier
    ? noteResend(tx, earlier, admission.message)
    : open(tx, start, code, admission.message);
  pending.set(slot, verification);
  return verification;
}

function noteResend(tx: Transaction, verification: Verification, message: Message): Verification {
  const change = { id: verification.id, message_id: message.id, sent_at_ms: tx.nowMs };
  tx.update("verifications", change);
  return { ...verification, ...change };
}

function open(tx: Transaction, { channel, contact }: Start, code: string, message: Message) {
  const { verifyMicros } = termsOf(tx.account(contact.account_id));
  const verification: Verification = {
    id: newId("ver", tx.nowMs),
    account_id: contact.account_id,
    channel,
    recipient: contact.address,
    recipient_id: contact.id,
    code,
    status: "pending",
    checks: 0,
    sandbox: message.route === SANDBOX ? 1 : 0,
    price_micros: message.route === SANDBOX ? 0 : verifyMicros,
    message_id: message.id,
    sent_at_ms: tx.nowMs,
    created_at_ms: tx.nowMs,
    expires_at_ms: tx.nowMs + LIFETIME_MS,
  };
  tx.insert("verifications", verification);
  return verification;
}
