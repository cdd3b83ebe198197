import { CREDENTIALS_REFUSED, type SendOutcome } from "../providers/provider.ts";
import { obeyed, probeDelayMs } from "./backoff.ts";

const FAILURES_TO_OPEN = 5;

/**
 * How many calls one provider may have open. Without it, an outage that answers 5xx would turn
 * the whole queue into unknowns. With it, only the calls that were open and the probes are lost
 * to doubt, while the rest wait or take a backup.
 */
export class Circuit {
  readonly #concurrency: number;
  readonly #failuresToOpen: number;
  #failuresInARow = 0;
  #failedProbes = 0;
  #probeAtMs = 0;
  #retryAfterEndsAtMs = 0;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
    this.#failuresToOpen = Math.min(FAILURES_TO_OPEN, concurrency);
  }

  get isOpen(): boolean {
    return this.#failuresInARow >= this.#failuresToOpen;
  }

  allowedCalls(nowMs: number): number {
    if (nowMs < this.#retryAfterEndsAtMs) return 0;
    if (this.isOpen) return nowMs < this.#probeAtMs ? 0 : 1;
    // A failed call's place stays empty until some call succeeds.
    return this.#concurrency - this.#failuresInARow;
  }

  /** `isProbe`: the call was claimed while the circuit was open. */
  record(outcome: SendOutcome, isProbe: boolean, nowMs: number): void {
    // Those are a healthy provider's answers about one message.
    if (outcome.kind === "accepted" || outcome.kind === "rejected" || outcome.recipientOnly) {
      this.#failuresInARow = 0;
      this.#failedProbes = 0;
      return;
    }
    if (outcome.kind === "unavailable" && outcome.retryAfterMs) {
      const endsAtMs = nowMs + obeyed(outcome.retryAfterMs);
      this.#retryAfterEndsAtMs = Math.max(this.#retryAfterEndsAtMs, endsAtMs);
    }
    this.#failuresInARow += outcome.code === CREDENTIALS_REFUSED.code ? this.#failuresToOpen : 1;
    if (isProbe) this.#failedProbes += 1;
    if (this.isOpen) this.#probeAtMs = nowMs + probeDelayMs(this.#failedProbes);
  }
}
