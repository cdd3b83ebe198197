import { sql } from "kysely";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Report } from "./settle.ts";

/** A call may start this long after its claim began and still have its whole timeout. */
const START_GRACE_MS = 3000;
/** Time to commit the outcome of a call that ran to its deadline. */
const SETTLE_GRACE_MS = 1000;

export function leaseMs(timeoutMs: number): number {
  return START_GRACE_MS + timeoutMs + SETTLE_GRACE_MS;
}

/**
 * When a call must be over, on the monotonic clock. The claim began before the database started
 * the lease, so this falls inside the lease however the clocks differ or the node stalls.
 * Gives nothing when under half of the timeout is left: such a call would likely end unknown.
 */
export function callDeadlineMs(
  claimBeganMs: number,
  nowMs: number,
  timeoutMs: number,
): number | undefined {
  const deadlineMs = Math.min(nowMs, claimBeganMs + START_GRACE_MS) + timeoutMs;
  return deadlineMs - nowMs >= timeoutMs / 2 ? deadlineMs : undefined;
}

/** An attempt whose lease ended with no outcome may have been sent. It is never tried again. */
export async function reportEndedLeases(reader: Reader, nowMs: number): Promise<Report[]> {
  const ended = await reader.all(
    query
      .selectFrom("attempts")
      .innerJoin("messages", "messages.id", "attempts.message_id")
      .select(["account_id", "provider", "message_id", "number"])
      .where("outcome", "=", sql.lit("open"))
      .where("lease_until_ms", "<=", nowMs)
      .orderBy("lease_until_ms")
      .limit(1000),
  );
  return ended.map((attempt) => ({
    accountId: attempt.account_id,
    provider: attempt.provider,
    attempt: { messageId: attempt.message_id, number: attempt.number },
    outcome: "unknown",
    code: "interrupted",
  }));
}
