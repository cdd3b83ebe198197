import type { Database } from "../db/database.ts";
import { Sums } from "../db/sums.ts";
import type { Row } from "../db/tables.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { KEY_REUSED } from "../idempotency/keys.ts";
import { CALLER_MISTAKE } from "../messages/mistakes.ts";
import { SECOND_MS, startOfHour } from "../support/clock.ts";
import { newId } from "../support/ids.ts";
import type { Logger } from "../support/log.ts";
import { Tasks } from "../support/tasks.ts";

/** Of each kind in each flush. In a storm of retries the rest are counted, but join no timeline. */
const MAX_KEYS = 200;

type Retry = Omit<Row<"retries">, "id">;

const noRetries = () => ({ replay: new Map<string, Retry>(), conflict: new Map<string, Retry>() });

/**
 * Counts what writes nothing itself: replays, callers' mistakes and calls to providers. It keeps
 * them in memory and stores them once a second, so that a replay stays a read.
 */
export class Activity {
  readonly #db: Database;
  readonly #log: Logger;
  readonly #tasks = new Tasks();
  #sums = new Sums();
  #retries = noRetries();

  constructor(db: Database, dispatcher: Dispatcher, log: Logger) {
    this.#db = db;
    this.#log = log;

    db.listeners.add(KEY_REUSED, ({ credentialId: credential_id, isConflict, prior, nowMs }) => {
      const hour = this.#callerHour(prior.account_id, credential_id, nowMs);
      if (isConflict) hour.conflicts += 1;
      else {
        hour.prevented += prior.queued_messages;
        hour.saved_micros += prior.reserved_micros;
      }
      const kind = isConflict ? "conflict" : "replay";
      const retries = this.#retries[kind];
      const { hash: key_hash, message_id } = prior;
      const earlier = retries.get(key_hash + credential_id);
      if (earlier) earlier.times += 1;
      else if (retries.size < MAX_KEYS)
        retries.set(key_hash + credential_id, {
          key_hash,
          credential_id,
          kind,
          message_id,
          times: 1,
          created_at_ms: nowMs,
        });
    });

    db.listeners.add(
      CALLER_MISTAKE,
      ({ kind, accountId, credentialId, savedMicros = 0, nowMs }) => {
        const hour = this.#callerHour(accountId, credentialId, nowMs);
        hour[kind] += 1;
        if (kind === "repeats") hour.prevented += 1;
        hour.saved_micros += savedMicros;
      },
    );

    dispatcher.onCall.push((provider, outcome, ms) => {
      const hour_ms = startOfHour(Date.now() + db.clock.offsetMs);
      const hour = this.#sums.of("provider_stats", { hour_ms, provider });
      hour[outcome] += 1;
      hour.call_ms += Math.round(ms);
    });
  }

  start(): void {
    this.#tasks.repeat(() => this.#flush(), SECOND_MS);
  }

  /** Resolves when all that has been counted is stored. */
  async drain(): Promise<void> {
    await this.#tasks.idle();
    await this.#flush();
  }

  async stop(): Promise<void> {
    await this.#tasks.stop();
    await this.#flush();
  }

  #callerHour(account_id: number, credential_id: string, nowMs: number) {
    return this.#sums.of("caller_stats", {
      hour_ms: startOfHour(nowMs),
      account_id,
      credential_id,
    });
  }

  async #flush(): Promise<void> {
    if (this.#sums.isEmpty) return;
    const [sums, { replay, conflict }] = [this.#sums, this.#retries];
    this.#sums = new Sums();
    this.#retries = noRetries();
    await this.#db
      .transaction([], (tx) => {
        tx.sums.include(sums);
        for (const retry of [...replay.values(), ...conflict.values()])
          tx.insert("retries", { id: newId("try", tx.nowMs), ...retry });
      })
      // It may have committed, so another try could count twice.
      .catch((err) => this.#log.warn({ err }, "a second of the dashboard's counts may be lost"));
  }
}
