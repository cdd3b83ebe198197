import { closeDuePeriods } from "../billing/periods.ts";
import type { Database } from "../db/database.ts";
import { findGap, isMovingAway } from "../db/gap.ts";
import { HOUR_MS, monotonicMs } from "../support/clock.ts";
import type { Logger } from "../support/log.ts";
import { Tasks } from "../support/tasks.ts";
import { quarantine } from "./recovery.ts";
import { prune } from "./retention.ts";

const POLL_MS = 2000;
/** Soon enough that a node which restarts often still prunes. */
const FIRST_PRUNE_MS = 5 * 60_000;

/** A node's slow chores: noticing a gap, closing billing periods, and retention. Any node may do them. */
export class Housekeeper {
  readonly #db: Database;
  readonly #retentionDays: number;
  readonly #log: Logger;
  readonly #tasks = new Tasks();
  #hasQuarantined = false;
  #pruneAtMs: number;

  constructor(db: Database, retentionDays: number, log: Logger) {
    this.#db = db;
    this.#retentionDays = retentionDays;
    this.#log = log;
    this.#pruneAtMs = monotonicMs(db.clock) + FIRST_PRUNE_MS;
  }

  start(): void {
    const logFailure = (err: unknown) => this.#log.error({ err }, "housekeeping failed");
    this.#tasks.repeat(() => this.#poll().catch(logFailure), POLL_MS);
  }

  /** Resolves when all that is due has been done. */
  async drain(): Promise<void> {
    await this.#tasks.idle();
    await this.#poll();
    await this.#tasks.idle();
  }

  stop(): Promise<void> {
    return this.#tasks.stop();
  }

  async #poll(): Promise<void> {
    const cause = await findGap(this.#db);
    if (cause && !this.#hasQuarantined) {
      this.#log.error(
        { cause },
        "SENDING IS HELD: the database may have forgotten sends. See `sendonce recovery show`",
      );
      // One that is being copied away has forgotten nothing, and its queue must arrive as it is.
      if (!isMovingAway(cause)) await quarantine(this.#db);
    }
    this.#hasQuarantined = cause !== undefined;
    if (cause) return;
    await closeDuePeriods(this.#db);
    if (monotonicMs(this.#db.clock) >= this.#pruneAtMs) this.#tasks.add(this.#prune());
  }

  async #prune(): Promise<void> {
    const startMs = monotonicMs(this.#db.clock);
    this.#pruneAtMs = Number.POSITIVE_INFINITY;
    try {
      const rows = await prune(this.#db, this.#retentionDays, () => this.#tasks.isStopped);
      this.#log.info({ rows }, "retention has run");
    } catch (err) {
      this.#log.error({ err }, "retention failed");
    }
    this.#pruneAtMs = startMs + HOUR_MS;
  }
}
