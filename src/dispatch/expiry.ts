import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { findGap } from "../db/gap.ts";
import { query } from "../db/query.ts";
import { haltMessages } from "../messages/halt.ts";

const BATCH_SIZE = 1000;

/**
 * Expires messages that no claim reaches: paused ones, those behind a backlog, and those whose
 * provider is down or gone. It only frees their money sooner, as the claim checks too.
 */
export async function expireOverdue(db: Database, isStopped: () => boolean): Promise<void> {
  const overdue = query
    .selectFrom("messages")
    .select(["id as messageId", "account_id as accountId"])
    .where("status", "=", sql.lit("queued"))
    .where("expires_at_ms", "<=", await db.nowMs())
    .limit(BATCH_SIZE);
  if (await findGap(db)) return;
  let batch: { messageId: string; accountId: number }[];
  do {
    batch = await db.all(overdue);
    await Promise.all(batch.map((row) => db.submit(haltMessages, { ...row, kind: "expired" })));
  } while (batch.length === BATCH_SIZE && !isStopped());
}
