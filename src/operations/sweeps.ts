// What retention removes. Each sweep finds its rows with no lock, and judges them again under it.
import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { removeTags } from "../messages/message.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { DAY_MS } from "../support/clock.ts";
import { firstIdAt } from "../support/ids.ts";

export const STEP_ROWS = 250;
const EVENT_DAYS = 30;
const ADMIN_LOG_DAYS = 400;

interface Horizon {
  readonly nowMs: number;
  /** What has not changed since then may go. */
  readonly cutoffMs: number;
}

/** Yields after each transaction, with the number of rows that it took on. */
type Sweep = (db: Database, horizon: Horizon) => AsyncGenerator<number>;

async function* inSteps<
  Found extends { readonly id: string | number; readonly account_id?: number },
>(
  db: Database,
  find: (last: Found | undefined) => Promise<Found[]>,
  remove: (tx: Transaction, ids: Found["id"][]) => unknown,
): AsyncGenerator<number> {
  for (let found = await find(undefined); found.length > 0; found = await find(found.at(-1))) {
    const accountIds = found.flatMap(({ account_id }) => account_id ?? []);
    await db.transaction(accountIds, (tx) =>
      remove(
        tx,
        found.map(({ id }) => id),
      ),
    );
    yield found.length;
    if (found.length < STEP_ROWS) return;
  }
}

/** Erasure reaches stored answers and events through the item, so it must outlive them. */
const isUnmentioned = (table: string, nowMs: number) => sql<boolean>`
  not exists (select 1 from key_mentions where item_id = ${sql.ref(`${table}.id`)} and key_mentions.expires_at_ms > ${nowMs})
  and not exists (select 1 from webhook_deliveries where subject_id = ${sql.ref(`${table}.id`)})`;

const isSettled = (cutoffMs: number) =>
  sql<boolean>`(messages.status not in ('queued', 'sending', 'unknown') and messages.updated_at_ms < ${cutoffMs})`;

const keys: Sweep = (db, { nowMs }) =>
  inSteps(
    db,
    () =>
      db.all(
        query
          .selectFrom("idempotency_keys")
          .select(["hash as id", "account_id"])
          .where("expires_at_ms", "<=", nowMs)
          .orderBy("expires_at_ms")
          .limit(STEP_ROWS),
      ),
    async (tx, hashes) => {
      // One may have been used afresh since it was found.
      const rows = await tx.rowsBy("idempotency_keys", "hash", hashes, ["hash", "expires_at_ms"]);
      tx.deleteBy(
        "idempotency_keys",
        "hash",
        rows.filter((row) => row.expires_at_ms <= nowMs).map(({ hash }) => hash),
      );
    },
  );

const events: Sweep = async function* (db, { nowMs }) {
  for (const { id, account_id } of await db.all(
    query.selectFrom("webhook_endpoints").select(["id", "account_id"]),
  )) {
    const old = sql<boolean>`endpoint_id = ${id} and event_id < ${firstIdAt("evt", nowMs - EVENT_DAYS * DAY_MS)} and status <> 'pending'`;
    const page = query
      .selectFrom("webhook_deliveries")
      .select("event_id as id")
      .where(old)
      .orderBy("event_id")
      .limit(STEP_ROWS);
    yield* inSteps(
      db,
      async () => (await db.all(page)).map((row) => ({ ...row, account_id })),
      (tx, ids) =>
        tx.all(query.deleteFrom("webhook_deliveries").where(old).where("event_id", "in", ids)),
    );
  }
};

const updates: Sweep = (db, { nowMs, cutoffMs }) => {
  const old = query
    .selectFrom("updates")
    .select(["id", "account_id"])
    .where("id", "<", firstIdAt("upd", cutoffMs))
    .where("updated_at_ms", "<", cutoffMs)
    .where("armed", "is", null)
    .where(isUnmentioned("updates", nowMs))
    .where(
      sql<boolean>`not exists (select 1 from messages where update_id = updates.id and not ${isSettled(cutoffMs)})`,
    );
  return inSteps(
    db,
    (last?: { id: string }) =>
      db.all(
        old
          .where("id", ">", last?.id ?? "")
          .orderBy("id")
          .limit(STEP_ROWS),
      ),
    async (tx, found) => {
      const ids = (await tx.all(old.where("id", "in", found))).map(({ id }) => id);
      removeMessages(tx, await tx.rowsBy("messages", "update_id", ids));
      tx.deleteBy("updates", "id", ids);
    },
  );
};

const messages: Sweep = (db, { nowMs, cutoffMs }) => {
  const old = query
    .selectFrom("messages")
    .where("id", "<", firstIdAt("msg", cutoffMs))
    .where(isSettled(cutoffMs))
    .where(isUnmentioned("messages", nowMs))
    // An update keeps its latest nudge on each channel, which is what refuses a second copy.
    .where(sql<boolean>`(update_id is null or exists (select 1 from messages later
      where later.update_id = messages.update_id and later.type = messages.type and later.id > messages.id))`);
  return inSteps(
    db,
    (last?: { id: string }) =>
      db.all(
        old
          .select(["id", "account_id"])
          .where("id", ">", last?.id ?? "")
          .orderBy("id")
          .limit(STEP_ROWS),
      ),
    async (tx, found) => removeMessages(tx, await tx.all(old.selectAll().where("id", "in", found))),
  );
};

function removeMessages(tx: Transaction, rows: readonly Row<"messages">[]): void {
  const ids = rows.map(({ id }) => id);
  for (const table of ["attempts", "rulings", "recent_texts"] as const)
    tx.deleteBy(table, "message_id", ids);
  tx.deleteBy("messages", "id", ids);
  for (const message of rows) {
    removeTags(tx, message);
    for (const { address } of new TrackedMessage(message).recipients.slice(1)) {
      tx.execute(
        query
          .deleteFrom("further_recipients")
          .where("account_id", "=", message.account_id)
          .where("address", "=", address)
          .where("message_id", "=", message.id),
      );
    }
  }
}

const verifications: Sweep = (db, { nowMs, cutoffMs }) => {
  const old = query
    .selectFrom("verifications")
    .select(["id", "account_id"])
    .where("id", "<", firstIdAt("ver", cutoffMs))
    .where("expires_at_ms", "<", cutoffMs)
    .where(isUnmentioned("verifications", nowMs));
  return inSteps(
    db,
    (last?: { id: string }) =>
      db.all(
        old
          .where("id", ">", last?.id ?? "")
          .orderBy("id")
          .limit(STEP_ROWS),
      ),
    async (tx, found) =>
      tx.deleteBy(
        "verifications",
        "id",
        (await tx.all(old.where("id", "in", found))).map(({ id }) => id),
      ),
  );
};

const mentions: Sweep = async function* (db, { nowMs, cutoffMs }) {
  const expired = query
    .selectFrom("key_mentions")
    .select("item_id as id")
    .where("expires_at_ms", "<=", nowMs);
  for (const prefix of ["msg", "upd", "ver"] as const) {
    const old = expired
      .where("item_id", ">", prefix)
      .where("item_id", "<", firstIdAt(prefix, cutoffMs));
    yield* inSteps(
      db,
      () => db.all(old.orderBy("item_id").limit(STEP_ROWS)),
      (tx, ids) =>
        tx.all(
          query
            .deleteFrom("key_mentions")
            .where("item_id", "in", ids)
            .where("expires_at_ms", "<=", nowMs),
        ),
    );
  }
};

/** An entry of a closed period is folded into its line's totals once its item has gone. */
const ledger: Sweep = (db, { cutoffMs }) =>
  inSteps(
    db,
    async (last?: { id: number }) => {
      const page = query
        .selectFrom("ledger")
        .select(["id", "account_id", "created_at_ms"])
        .where("id", ">", last?.id ?? 0);
      // Ids run in the order of time, so a page that comes up short has reached the cutoff.
      return (await db.all(page.orderBy("id").limit(STEP_ROWS))).filter(
        (row) => row.created_at_ms < cutoffMs,
      );
    },
    async (tx, ids) => {
      const entries = await tx.rowsBy("ledger", "id", ids);
      const kept = await storedAmong(
        tx,
        entries.flatMap(({ item_id }) => item_id ?? []),
      );
      const folded = entries.filter(
        (entry) => !kept.has(entry.item_id) && entry.period < tx.account(entry.account_id).period,
      );
      for (const { account_id, period, line, balance_micros, reserved_micros } of folded) {
        const totals = tx.sums.of("period_totals", { account_id, period, line });
        totals.folded_micros += balance_micros;
        totals.folded_reserved_micros += reserved_micros;
      }
      tx.deleteBy(
        "ledger",
        "id",
        folded.map(({ id }) => id),
      );
    },
  );

async function storedAmong(reader: Reader, ids: readonly string[]): Promise<Set<string | null>> {
  const rows = await Promise.all([
    reader.rowsBy("messages", "id", ids, ["id"]),
    reader.rowsBy("verifications", "id", ids, ["id"]),
  ]);
  return new Set(rows.flat().map(({ id }) => id));
}

/** For a table whose rows go by their age alone. */
const byAge =
  (
    table: "meters" | "credentials" | "admin_log" | "admin_sessions" | "retries",
    column: string,
    limitOf: (horizon: Horizon) => number,
  ): Sweep =>
  (db, horizon) => {
    const isOld = sql<boolean>`${sql.ref(column)} < ${limitOf(horizon)}`;
    return inSteps(
      db,
      (last?: { id: string }) =>
        db.all(
          query
            .selectFrom(table)
            .select("id")
            .where(isOld)
            .where("id", ">", last?.id ?? "")
            .orderBy("id")
            .limit(STEP_ROWS),
        ),
      (tx, ids) => tx.all(query.deleteFrom(table).where(isOld).where("id", "in", ids)),
    );
  };

/** An hour has one row for each account, credential or provider, so a step is small. */
const stats: Sweep = async function* (db, { cutoffMs }) {
  for (const table of ["message_stats", "caller_stats", "provider_stats"] as const) {
    const old = query.deleteFrom(table).where("hour_ms", "<", cutoffMs).returning("hour_ms");
    yield (await db.transaction([], (tx) => tx.all(old))).length;
  }
};

/** In order: each one frees what the next may take. */
export const SWEEPS: Readonly<Record<string, Sweep>> = {
  keys,
  events,
  updates,
  messages,
  verifications,
  mentions,
  ledger,
  stats,
  retries: byAge("retries", "created_at_ms", ({ cutoffMs }) => cutoffMs),
  sessions: byAge("admin_sessions", "expires_at_ms", ({ nowMs }) => nowMs),
  meters: byAge("meters", "resets_at_ms", ({ nowMs }) => nowMs - DAY_MS),
  credentials: byAge("credentials", "revoked_at_ms", ({ cutoffMs }) => cutoffMs),
  adminLog: byAge("admin_log", "created_at_ms", ({ nowMs, cutoffMs }) =>
    Math.min(cutoffMs, nowMs - ADMIN_LOG_DAYS * DAY_MS),
  ),
};
