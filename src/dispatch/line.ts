import { randomInt } from "node:crypto";
import {
  type ConfiguredProvider,
  CREDENTIALS_REFUSED,
  type Provider,
  type SendOutcome,
} from "../providers/provider.ts";
import { type Clock, monotonicMs } from "../support/clock.ts";
import type { Logger } from "../support/log.ts";
import type { Call } from "./call.ts";
import { Circuit } from "./circuit.ts";
import { callDeadlineMs, leaseMs } from "./leases.ts";
import { Pace } from "./pace.ts";
import { reportOf } from "./reports.ts";
import type { Report } from "./settle.ts";

/** Places reserved on a line, from before their claim until their calls end. */
export interface Booking {
  readonly beganMs: number;
  readonly isProbe: boolean;
  readonly token: number;
}

export type OnCall = (provider: string, outcome: SendOutcome["kind"], ms: number) => void;

/** This node's calls to one provider: how many are open, and how they have been going. */
export class Line {
  readonly name: string;
  readonly leaseMs: number;
  readonly deduplication: Provider["deduplication"];
  /** As of the last poll. The claim has the last word. */
  isPaused = false;
  readonly #configured: ConfiguredProvider;
  readonly #circuit: Circuit;
  readonly #pace: Pace | undefined;
  readonly #clock: Clock;
  readonly #onCall: OnCall;
  readonly #log: Logger;
  #booked = 0;

  constructor(configured: ConfiguredProvider, clock: Clock, log: Logger, onCall: OnCall) {
    this.name = configured.name;
    this.leaseMs = leaseMs(configured.timeoutMs);
    this.deduplication = configured.provider.deduplication;
    this.#configured = configured;
    this.#circuit = new Circuit(configured.concurrency);
    this.#pace = configured.ratePerSecond ? new Pace(configured.ratePerSecond) : undefined;
    this.#clock = clock;
    this.#onCall = onCall;
    this.#log = log.child({ provider: configured.name });
  }

  get isOpen(): boolean {
    return this.#circuit.isOpen;
  }

  get freePlaces(): number {
    const nowMs = monotonicMs(this.#clock);
    const unbooked = this.#circuit.allowedCalls(nowMs) - this.#booked;
    return Math.max(0, Math.min(unbooked, this.#pace?.allowedCalls(nowMs) ?? unbooked));
  }

  /** How long until its rate allows another call. */
  get waitMs(): number {
    return this.#pace?.waitMs(monotonicMs(this.#clock)) ?? 0;
  }

  /** False when messages should take a backup. A healthy line that is merely full is waited for. */
  get isUsable(): boolean {
    if (this.isPaused) return false;
    if (this.#circuit.isOpen) return this.freePlaces > 0;
    return this.#circuit.allowedCalls(monotonicMs(this.#clock)) > 0;
  }

  book(places: number): Booking {
    this.hold(places);
    this.#pace?.spend(places);
    const token = randomInt(2 ** 47);
    return { beganMs: performance.now(), isProbe: this.#circuit.isOpen, token };
  }

  /** For booked places that no call was made in. */
  cancel(places: number): void {
    this.release(places);
    this.#pace?.spend(-places);
  }

  hold(places: number): void {
    this.#booked += places;
  }

  release(places: number): void {
    this.#booked -= places;
  }

  /** Never throws. */
  async make(call: Call, booking: Booking): Promise<Report> {
    const deadlineMs = callDeadlineMs(
      booking.beganMs,
      performance.now(),
      this.#configured.timeoutMs,
    );
    if (deadlineMs === undefined) return this.disown(call, booking, "claim_too_slow");
    const startMs = performance.now();
    const outcome = await this.#send(call, deadlineMs);
    const ms = performance.now() - startMs;
    this.#onCall(this.name, outcome.kind, ms);
    const { messageId, number: attempt } = call.outgoing.attempt;
    const code = "code" in outcome ? outcome.code : undefined;
    this.#log.info(
      {
        messageId,
        updateId: call.tracked.message.update_id ?? undefined,
        attempt,
        outcome: outcome.kind,
        code,
        ms: Math.round(ms),
      },
      "called",
    );
    const wasOpen = this.#circuit.isOpen;
    this.#circuit.record(outcome, booking.isProbe, monotonicMs(this.#clock));
    if (this.#circuit.isOpen && (!wasOpen || booking.isProbe) && "code" in outcome) {
      const problem =
        outcome.code === CREDENTIALS_REFUSED.code
          ? "PROVIDER REFUSES OUR CREDENTIALS; mend them and restart"
          : "provider is failing";
      this.#log.error({ code: outcome.code }, `${problem}. Its messages wait or take a backup`);
    } else if (wasOpen && !this.#circuit.isOpen) {
      this.#log.info("provider has recovered");
    }
    return reportOf(call, this.name, booking.token, outcome);
  }

  /** For a call that may be on record, and which this node will never make. */
  disown(call: Call, booking: Booking, code: string): Report {
    return reportOf(call, this.name, booking.token, { kind: "unavailable", code });
  }

  async #send({ outgoing }: Call, deadlineMs: number): Promise<SendOutcome> {
    try {
      return await this.#configured.provider.send(outgoing, deadlineMs);
    } catch (err) {
      // There is no telling how far it got.
      this.#log.error({ err, messageId: outgoing.attempt.messageId }, "provider adapter threw");
      return { kind: "unknown", code: "adapter_error" };
    }
  }
}
