import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../db/database.ts";
import type { Logger } from "../support/log.ts";
import type { Line } from "./line.ts";
import { type Report, settleReports } from "./settle.ts";

const FLUSH_TIMEOUT_MS = 10_000;
const FLUSH_RETRY_MS = 250;

/** Commits what became of this node's calls, and holds in memory what the database will not take. */
export class Recorder {
  readonly #db: Database;
  readonly #log: Logger;
  readonly #held = new Map<Report, Line>();

  constructor(db: Database, log: Logger) {
    this.#db = db;
    this.#log = log;
  }

  /** Never throws. A held outcome keeps a place on its line, which bounds what a crash can lose. */
  async record(report: Report, line: Line): Promise<void> {
    try {
      await this.settle(report);
    } catch (err) {
      if (this.#held.size === 0)
        this.#log.error({ err }, "holding outcomes until they can be stored");
      line.hold(1);
      this.#held.set(report, line);
    }
  }

  async retryHeld(): Promise<void> {
    await Promise.allSettled(
      [...this.#held].map(async ([report, line]) => {
        await this.settle(report);
        if (this.#held.delete(report)) line.release(1);
      }),
    );
  }

  /** A last effort before the process ends. What is left will show as unknown. */
  async flush(): Promise<void> {
    const deadlineMs = performance.now() + FLUSH_TIMEOUT_MS;
    await this.retryHeld();
    while (this.#held.size > 0 && performance.now() < deadlineMs) {
      await sleep(FLUSH_RETRY_MS);
      await this.retryHeld();
    }
    for (const report of this.#held.keys())
      this.#log.error(loggable(report), "outcome was never stored");
  }

  async settle(report: Report): Promise<void> {
    if ((await this.#db.submit(settleReports, report)) !== "recorded") return;
    if (report.outcome === "unknown") {
      this.#log.warn(loggable(report), "message may or may not have been sent");
    }
  }
}

/** Leaves out the addresses, and the provider's id, which may spell one out. */
function loggable({ accountId, provider, attempt, outcome, code }: Report) {
  return { accountId, provider, attempt, outcome, code };
}
