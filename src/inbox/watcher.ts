import type { Database } from "../db/database.ts";
import { findGap } from "../db/gap.ts";
import { query } from "../db/query.ts";
import type { Logger } from "../support/log.ts";
import { Tasks } from "../support/tasks.ts";
import { followingUp } from "./follow-up.ts";
import type { Site } from "./nudger.ts";

const POLL_MS = 500;
const BATCH_SIZE = 500;

/** Follows up the updates whose time has come, whichever node took them. */
export class Watcher {
  readonly #db: Database;
  readonly #followUp: ReturnType<typeof followingUp>;
  readonly #log: Logger;
  readonly #tasks = new Tasks();

  constructor(db: Database, site: Site, log: Logger) {
    this.#db = db;
    this.#followUp = followingUp(site);
    this.#log = log;
  }

  start(): void {
    const logFailure = (err: unknown) => this.#log.error({ err }, "could not follow up updates");
    this.#tasks.repeat(() => this.drain().catch(logFailure), POLL_MS);
  }

  /** Resolves when nothing more is due. */
  async drain(): Promise<void> {
    const due = query
      .selectFrom("updates")
      .select(["id", "account_id as accountId"])
      .where("follow_up_at_ms", "<=", await this.#db.nowMs())
      .orderBy("follow_up_at_ms")
      .limit(BATCH_SIZE);
    let batch: { id: string; accountId: number }[];
    do {
      batch = await this.#db.all(due);
      if (batch.length === 0 || (await findGap(this.#db))) return;
      await Promise.all(batch.map((name) => this.#db.submit(this.#followUp, name)));
    } while (batch.length === BATCH_SIZE && !this.#tasks.isStopped);
  }

  stop(): Promise<void> {
    return this.#tasks.stop();
  }
}
