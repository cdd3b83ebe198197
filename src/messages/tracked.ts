import { postDifference } from "../billing/ledger.ts";
import { tellOfLowBalance } from "../billing/low-balance.ts";
import type { Reader } from "../db/reader.ts";
import type { Halt, MessageStatus, RowChange } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Contact, contactOf } from "../recipients/opt-outs.ts";
import { groupBy, indexBy } from "../support/collections.ts";
import type { Subscribers } from "../webhooks/subscribers.ts";
import { CHANNEL_OF, type Extras, extrasOf, recipientsOf } from "./content.ts";
import { eventOf, stepsBetween } from "./events.ts";
import { MESSAGE_DUE, type Message } from "./message.ts";
import { nudgeEventOf } from "./nudge-events.ts";
import { type Attempt, leadingStanding, type Ruling, type Standing, standingOf } from "./states.ts";
import { countChange } from "./stats.ts";

export type Schedule = Partial<
  Pick<Message, "route" | "due_at_ms" | "expires_at_ms" | "attempt_count" | "claim_token">
>;

/** Why no further call is made for a recipient. */
export interface Stop {
  readonly kind: Halt;
  readonly code?: string;
}

export interface Recipient extends Standing {
  readonly index: number;
  readonly address: string;
}

/** A message with its attempts and rulings. All changes of state go through `advance`. */
export class TrackedMessage {
  readonly message: Message;
  readonly extras: Extras;
  readonly attempts: Attempt[];
  readonly rulings: Ruling[];
  /** As of the last `advance`. */
  recipients: readonly Recipient[];
  readonly #addresses: readonly string[];

  constructor(message: Message, attempts: Attempt[] = [], rulings: Ruling[] = []) {
    this.message = message;
    this.extras = extrasOf(message);
    this.attempts = attempts;
    this.rulings = rulings.sort((a, b) => a.number - b.number);
    this.#addresses = recipientsOf(message.recipient, this.extras);
    this.recipients = this.standings();
  }

  /** In one round trip. An id that names no message is left out. */
  static async load(reader: Reader, ids: readonly string[]): Promise<Map<string, TrackedMessage>> {
    const [messages, track] = await Promise.all([
      reader.rowsBy("messages", "id", ids),
      loadPasts(reader, ids),
    ]);
    return new Map(messages.map((message) => [message.id, track(message)]));
  }

  /**
   * As `load`, given some of the messages as their claims left them. Of those it reads only whether
   * anything has changed since, which is rare.
   */
  static async reload(
    reader: Reader,
    ids: readonly string[],
    claimed: readonly TrackedMessage[],
  ): Promise<Map<string, TrackedMessage>> {
    const known = indexBy(claimed, ({ message }) => message.id);
    const [messages, tokens] = await Promise.all([
      TrackedMessage.load(
        reader,
        ids.filter((id) => !known.has(id)),
      ),
      reader.rowsBy("messages", "id", known.keys(), ["id", "claim_token"]),
    ]);
    const changed = [];
    for (const { id, claim_token } of tokens) {
      const was = known.get(id);
      if (claim_token !== null && was?.message.claim_token === claim_token)
        messages.set(id, was.#copy());
      else changed.push(id);
    }
    for (const [id, tracked] of await TrackedMessage.load(reader, changed))
      messages.set(id, tracked);
    return messages;
  }

  /** For rows that are loaded already. One that was never touched needs no further read. */
  static async complete(reader: Reader, messages: readonly Message[]): Promise<TrackedMessage[]> {
    // An email with several recipients stays queued when one of them is erased.
    const touched = messages.filter(
      ({ attempt_count, status, type, units }) =>
        attempt_count > 0 || status !== "queued" || (type === "email" && units > 1),
    );
    return messages.map(
      await loadPasts(
        reader,
        touched.map((row) => row.id),
      ),
    );
  }

  /** A transaction may be run again, so it changes only a copy of what outlives it. */
  #copy(): TrackedMessage {
    const attempts = this.attempts.map((attempt) => ({ ...attempt }));
    return new TrackedMessage({ ...this.message }, attempts, [...this.rulings]);
  }

  /** With the changes made since the last `advance`. */
  standings(): Recipient[] {
    return this.#addresses.map((address, index) => {
      const isTheirs = (row: Attempt | Ruling) => row.recipient_index === index;
      const { status, owes, code } = standingOf(
        this.attempts.filter(isTheirs),
        this.rulings.findLast(isTheirs),
      );
      return { index, address, status, owes, code };
    });
  }

  having(status: MessageStatus): Recipient[] {
    return this.recipients.filter((recipient) => recipient.status === status);
  }

  /** Ends what is still queued of it. False if nothing was. */
  halt(tx: Transaction, subscribers: Subscribers, stop: Stop): boolean {
    if (this.message.status !== "queued") return false;
    this.rule(tx, this.having("queued"), stop);
    this.advance(tx, subscribers);
    return true;
  }

  contactOf(reader: Reader, address: string): Contact {
    return contactOf(reader, this.message.account_id, CHANNEL_OF[this.message.type], address);
  }

  /** Gives the attempt's number, which the next `advance` must be told. */
  openAttempt(
    tx: Transaction,
    recipients: readonly Recipient[],
    claim: { provider: string; token: number; replayScope: string | null; leaseMs: number },
  ): number {
    const number = this.message.attempt_count + 1;
    for (const { index } of recipients) {
      const attempt: Attempt = {
        message_id: this.message.id,
        number,
        recipient_index: index,
        provider: claim.provider,
        claim_token: claim.token,
        outcome: "open",
        provider_ref: null,
        error_code: null,
        signals: null,
        replay_scope: claim.replayScope,
        replay_at_ms: null,
        started_at_ms: tx.nowMs,
        lease_until_ms: tx.nowMs + claim.leaseMs,
        updated_at_ms: tx.nowMs,
      };
      tx.insert("attempts", attempt);
      this.attempts.push({ ...attempt });
    }
    return number;
  }

  changeAttempt(tx: Transaction, attempt: Attempt, change: Partial<Attempt>): void {
    const { message_id, number, recipient_index } = attempt;
    tx.update("attempts", { message_id, number, recipient_index, ...change });
    Object.assign(attempt, change);
    tx.update("messages", { id: message_id, claim_token: null });
  }

  rule(
    tx: Transaction,
    recipients: readonly Recipient[],
    { kind, code = null, decided_by = null, note = null }: Pick<Ruling, "kind"> & Partial<Ruling>,
  ): void {
    for (const { index } of recipients) {
      const ruling = {
        message_id: this.message.id,
        number: this.rulings.length + 1,
        recipient_index: index,
        after_attempt: this.message.attempt_count,
        kind,
        code,
        decided_by,
        note,
        created_at_ms: tx.nowMs,
      };
      tx.insert("rulings", ruling);
      this.rulings.push(ruling);
    }
  }

  /** Brings status, money and webhooks in line with the attempts and rulings, all at once. */
  advance(tx: Transaction, subscribers: Subscribers, schedule?: Schedule): void {
    const { message, recipients: before } = this;
    const recipients = this.standings();
    const { status, code } = leadingStanding(recipients);
    const share = message.price_micros / recipients.length;
    const total = (owes: Standing["owes"]) =>
      recipients.reduce((sum, recipient) => (recipient.owes === owes ? sum + share : sum), 0);
    const change = {
      id: message.id,
      status,
      error_code: code,
      charged_micros: total("price"),
      reserved_micros: total("reservation"),
      updated_at_ms: tx.nowMs,
      claim_token: null,
      ...schedule,
    } satisfies RowChange<"messages">;
    const wasMicros = tx.account(message.account_id).balance_micros;
    postDifference(tx, message, message, change);
    countChange(tx, message, status, this.extras.sendAtMs);
    tx.update("messages", change);
    Object.assign(message, change);
    this.recipients = recipients;

    if (status === "queued" && message.due_at_ms <= tx.nowMs) tx.announce(MESSAGE_DUE, message);
    if (status === "failed" && message.type === "whatsapp" && message.update_id) {
      // Its update may have a text waiting for just this.
      tx.update("updates", { id: message.update_id, follow_up_at_ms: tx.nowMs });
    }
    if (!subscribers.has(message.account_id)) return;
    tellOfLowBalance(tx, subscribers, message.account_id, wasMicros);
    for (const { index, address, status, code } of recipients) {
      for (const step of stepsBetween(before[index]?.status ?? status, status)) {
        const name = step === "failed" && this.hasBounced(index) ? "bounced" : step;
        this.tell(tx, subscribers, name, address, code);
      }
    }
  }

  /** Login codes have no events: callers never get those messages' ids. */
  tell(
    tx: Transaction,
    subscribers: Subscribers,
    name: string,
    to: string,
    code?: string | null,
  ): void {
    const { message, extras } = this;
    if (message.purpose === "verify") return;
    const event =
      message.purpose === "nudge"
        ? nudgeEventOf(this, name)
        : eventOf(message, extras, { name, to, code }, tx.nowMs);
    if (event) subscribers.publish(tx, event);
  }

  hasBounced(index: number): boolean {
    const isBounce = ({ recipient_index, outcome, signals }: Attempt) =>
      recipient_index === index && (outcome === "undelivered" || signals?.includes("bounced"));
    return this.message.type === "email" && this.attempts.some(isBounce);
  }
}

async function loadPasts(reader: Reader, ids: readonly string[]) {
  const [attempts, rulings] = await Promise.all([
    reader.rowsBy("attempts", "message_id", ids),
    reader.rowsBy("rulings", "message_id", ids),
  ]);
  const attemptsOf = groupBy(attempts, (row) => row.message_id);
  const rulingsOf = groupBy(rulings, (row) => row.message_id);
  return (message: Message) =>
    new TrackedMessage(message, attemptsOf.get(message.id), rulingsOf.get(message.id));
}
