import { SECOND_MS } from "../support/clock.ts";

/** Calls may bunch up by this much, which lets a fast rate be claimed in batches. */
const BURST_MS = 50;

/** Spreads one node's calls to one provider evenly over time. */
export class Pace {
  readonly #callsPerMs: number;
  readonly #capacity: number;
  #calls: number;
  #atMs = 0;

  constructor(callsPerSecond: number) {
    this.#callsPerMs = callsPerSecond / SECOND_MS;
    this.#capacity = Math.max(1, this.#callsPerMs * BURST_MS);
    this.#calls = this.#capacity;
  }

  allowedCalls(nowMs: number): number {
    this.#calls = Math.min(this.#capacity, this.#calls + (nowMs - this.#atMs) * this.#callsPerMs);
    this.#atMs = nowMs;
    return Math.floor(this.#calls);
  }

  /** A negative number gives back what a claim did not use. */
  spend(calls: number): void {
    this.#calls -= calls;
  }

  /** Zero if a call may go now. */
  waitMs(nowMs: number): number {
    return this.allowedCalls(nowMs) > 0 ? 0 : Math.ceil((1 - this.#calls) / this.#callsPerMs);
  }
}
