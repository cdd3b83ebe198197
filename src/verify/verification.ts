import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import { MINUTE_MS, SECOND_MS } from "../support/clock.ts";

export type Verification = Row<"verifications">;

export const LIFETIME_MS = 10 * MINUTE_MS;
/** A start within this long of the last text sends nothing. */
export const COOLDOWN_MS = 30 * SECOND_MS;
export const MAX_CHECKS = 5;

export function statusOf({ status, expires_at_ms }: Verification, nowMs: number) {
  return status === "pending" && expires_at_ms <= nowMs ? "expired" : status;
}

export async function findVerification(reader: Reader, accountId: number, id: string) {
  const [verification] = await reader.rowsBy("verifications", "id", [id]);
  return verification?.account_id === accountId ? verification : undefined;
}
