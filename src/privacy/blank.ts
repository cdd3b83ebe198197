// A message's row outlives its erasure, blanked: it may still owe money, or be owed a receipt.
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import { ERASED, type Extras, type Mailbox } from "../messages/content.ts";
import { RECIPIENT_ERASED } from "../messages/halt.ts";
import { type Message, removeTags } from "../messages/message.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import type { Subscribers } from "../webhooks/subscribers.ts";

/** Takes the person out of a message. True if that stopped a send to them. */
export function blankMessage(
  tx: Transaction,
  subscribers: Subscribers,
  tracked: TrackedMessage,
  addresses: ReadonlySet<string>,
): boolean {
  const { message, attempts, rulings } = tracked;
  const { id } = message;
  const hasOthers =
    message.purpose !== "inbound" &&
    tracked.recipients.length > 1 &&
    tracked.recipients.some(({ address }) => address !== ERASED && !addresses.has(address));
  const change = hasOthers ? withoutMailbox(tracked, addresses) : withoutContent(tracked);
  tx.update("messages", { id, ...change });

  if (!hasOthers) removeTags(tx, message);
  if (rulings.some(({ note }) => note !== null)) {
    tx.execute(query.updateTable("rulings").set({ note: null }).where("message_id", "=", id));
  }

  // From the blanked row, so that the events of the cancel name nobody.
  const blanked = new TrackedMessage({ ...message, ...change }, attempts, rulings);
  // Some providers' ids spell out the number, and a replay needs the very bytes that were sent.
  for (const attempt of attempts)
    blanked.changeAttempt(tx, attempt, { provider_ref: null, replay_at_ms: null });
  const waiting = blanked.having("queued").filter(({ address }) => address === ERASED);
  if (message.status !== "queued" || waiting.length === 0) return false;
  blanked.rule(tx, waiting, RECIPIENT_ERASED);
  blanked.advance(tx, subscribers);
  return true;
}

/** An email's text is its other recipients' too, so it stays. */
function withoutMailbox(
  { message, extras }: TrackedMessage,
  addresses: ReadonlySet<string>,
): Partial<Message> {
  const blank = (mailboxes: readonly Mailbox[] = []) =>
    mailboxes.map((mailbox) => (addresses.has(mailbox.address) ? { address: ERASED } : mailbox));
  const { to, cc, bcc, replyTo = [] } = extras.email ?? {};
  const email = {
    ...extras.email,
    to: blank(to),
    cc: blank(cc),
    bcc: blank(bcc),
    replyTo: replyTo.filter(({ address }) => !addresses.has(address)),
  };
  const recipient = addresses.has(message.recipient) ? ERASED : message.recipient;
  return { recipient, extras: JSON.stringify({ ...extras, email }) };
}

function withoutContent({ message, extras, recipients }: TrackedMessage): Partial<Message> {
  const isInbound = message.purpose === "inbound";
  const to = recipients.map(({ address }) => ({ address: isInbound ? address : ERASED }));
  const { sendAtMs, ttlMs } = extras;
  const kept: Extras = {
    sendAtMs,
    ttlMs,
    email: extras.email && { to, cc: [], bcc: [], replyTo: [], subject: "" },
  };
  return {
    [isInbound ? "sender" : "recipient"]: ERASED,
    update_id: null,
    body: "",
    extras: JSON.stringify(kept),
    tags: null,
  };
}
