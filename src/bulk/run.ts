import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type BatchResult, SendonceError } from "../../client/src/index.ts";
import { SECOND_MS } from "../support/clock.ts";
import { batchOf, type Campaign, MAX_CHUNK_ROWS, unsent } from "./campaign.ts";
import type { Plan } from "./plan.ts";
import type { Row, Spool } from "./spool.ts";

/** The rest of the account's rate is left to its other sends, such as login codes. */
const SHARE_OF_RATE = 0.8;
const RATE_LIMIT_RETRIES = 5;

/** Sends the rows that are yet to go. After a fault that the next would meet too, it sends no more. */
export class Run {
  /** Why it stopped early. */
  stoppedBy: string | undefined;
  readonly #campaign: Campaign;
  readonly #rateLimit: Plan["rateLimit"];
  #nextAtMs = 0;

  constructor(campaign: Campaign, { rateLimit }: Plan) {
    this.#campaign = campaign;
    this.#rateLimit = rateLimit;
  }

  /** Gives every row, in the file's order, with what became of it. */
  settle(spool: Spool): AsyncIterable<Row[]> {
    const burst = this.#rateLimit?.burst ?? Number.POSITIVE_INFINITY;
    const chunks = spool.chunks(Math.min(MAX_CHUNK_ROWS, Math.ceil(burst / 2)));
    const concurrency = this.#rateLimit ? 1 : 2;
    return Readable.from(chunks, { highWaterMark: 1 }).map((chunk) => this.#send(chunk), {
      concurrency,
      highWaterMark: 0,
    });
  }

  async #send(chunk: Row[]): Promise<Row[]> {
    for (let round = 0, rows = unsent(chunk); rows.length > 0 && !this.stoppedBy; round++) {
      await this.#pace(rows.length);
      try {
        const { results } = await this.#campaign.client.sendBatch(batchOf(this.#campaign, rows));
        for (const result of results) this.#record(rows[result.index] as Row, result, round);
      } catch (error) {
        if (!(error instanceof SendonceError)) throw error;
        this.stoppedBy = error.message;
        for (const row of rows) Object.assign(row, { outcome: "unknown", detail: error.message });
      }
      rows = unsent(rows);
    }
    return chunk;
  }

  #record(row: Row, { receipt, error, replayed, status }: BatchResult, round: number): void {
    if (receipt) {
      row.outcome = replayed || receipt.repeat ? "already_accepted" : "accepted";
      row.messageId = receipt.messageId;
    } else if (error?.code === "rate_limited" && round < RATE_LIMIT_RETRIES) {
      // The refusal is stored under this key, and waiting is all that its cause needs.
      row.generation += 1;
      this.#nextAtMs = Math.max(this.#nextAtMs, performance.now() + SECOND_MS);
    } else {
      // A conflict means that another run, with another text, got to this key first.
      row.outcome = status === 409 ? "unknown" : "refused";
      row.detail = error?.message ?? null;
      if (status === 402) this.stoppedBy = "The account's balance ran out.";
    }
  }

  async #pace(sends: number): Promise<void> {
    const waitMs = this.#nextAtMs - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    if (this.#rateLimit)
      this.#nextAtMs =
        performance.now() + (sends * SECOND_MS) / (this.#rateLimit.perSecond * SHARE_OF_RATE);
  }
}
