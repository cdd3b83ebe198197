import { randomInt } from "node:crypto";
import type { Message } from "../messages/outbox.ts";
import type { ConfiguredProvider, SendOutcome } from "../providers/provider.ts";
import { type Clock, monotonicMs } from "../support/clock.ts";
import type { Logger } from "../support/log.ts";
import { Circuit } from "./circuit.ts";
import { callDeadlineMs, leaseMs } from "./leases.ts";
import type { Report } from "./settle.ts";

/** Places reserved on a line, from before their claim until their calls end. */
export interface Booking {
  readonly beganMs: number;
  readonly isProbe: boolean;
  readonly token: number;
}

/** This node's calls to one provider: how many are open, and how they have been going. */
export class Line {
  readonly name: string;
  readonly leaseMs: number;
  readonly #configured: ConfiguredProvider;
  readonly #circuit: Circuit;
  readonly #clock: Clock;
  readonly #log: Logger;
  #booked = 0;

  constructor(configured: ConfiguredProvider, clock: Clock, log: Logger) {
    this.name = configured.name;
    this.leaseMs = leaseMs(configured.timeoutMs);
    this.#configured = configured;
    this.#circuit = new Circuit(configured.concurrency);
    this.#clock = clock;
    this.#log = log.child({ provider: configured.name });
  }

  get freePlaces(): number {
    return Math.max(0, this.#circuit.allowedCalls(monotonicMs(this.#clock)) - this.#booked);
  }

  /** False when messages should take a backup. A healthy line that is merely full is waited for. */
  get isUsable(): boolean {
    if (this.#circuit.isOpen) return this.freePlaces > 0;
    return this.#circuit.allowedCalls(monotonicMs(this.#clock)) > 0;
  }

  book(places: number): Booking {
    this.#booked += places;
    const token = randomInt(2 ** 47);
    return { beganMs: performance.now(), isProbe: this.#circuit.isOpen, token };
  }

  release(places: number): void {
    this.#booked -= places;
  }

  /** Makes the message's open attempt. Never throws. */
  async call(message: Message, booking: Booking): Promise<Report> {
    const outcome = await this.#send(message, booking);
    const wasOpen = this.#circuit.isOpen;
    this.#circuit.record(outcome, booking.isProbe, monotonicMs(this.#clock));
    if (this.#circuit.isOpen && (!wasOpen || booking.isProbe) && "code" in outcome) {
      this.#log.error(
        { code: outcome.code },
        "provider is failing; its messages wait or take a backup",
      );
    } else if (wasOpen && !this.#circuit.isOpen) {
      this.#log.info("provider has recovered");
    }
    return this.#report(message, outcome);
  }

  /** For a message whose claim may have committed, and which this node will never send. */
  disown(message: Message, booking: Booking): Report {
    const report = this.#report(message, { kind: "unavailable", code: "claim_unconfirmed" });
    return { ...report, claimToken: booking.token };
  }

  #report(message: Message, outcome: SendOutcome): Report {
    const accountId = message.account_id;
    const attempt = attemptOf(message);
    if (outcome.kind !== "accepted") {
      const { kind, ...details } = outcome;
      return { accountId, provider: this.name, attempt, outcome: kind, ...details };
    }
    const { delivered, providerRef } = outcome;
    const sent = delivered ? "delivered" : "sent";
    return { accountId, provider: this.name, attempt, outcome: sent, providerRef };
  }

  async #send(message: Message, booking: Booking): Promise<SendOutcome> {
    const { provider, timeoutMs } = this.#configured;
    try {
      const outgoing = {
        attempt: attemptOf(message),
        type: "sms" as const,
        from: message.sender,
        to: message.recipient,
        body: message.body,
        mediaUrls: message.media_urls ? JSON.parse(message.media_urls) : [],
      };
      const deadlineMs = callDeadlineMs(booking.beganMs, performance.now(), timeoutMs);
      return await provider.send(outgoing, deadlineMs);
    } catch (err) {
      // There is no telling how far it got.
      this.#log.error({ err, messageId: message.id }, "provider adapter threw");
      return { kind: "unknown", code: "adapter_error" };
    }
  }
}

const attemptOf = (message: Message) => ({ messageId: message.id, number: message.attempt_count });
