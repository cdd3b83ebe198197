// A token bucket in the account's row. Every send locks that row anyway, so the limit is exact
// across nodes at no extra cost.
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Terms } from "./terms.ts";

const MILLITOKENS_PER_REQUEST = 1000;

export interface RateLimited {
  readonly reason: "rate_limited";
  readonly requestsPerSecond: number;
  readonly retryAtMs: number;
}

export function checkRate(
  account: Row<"accounts">,
  { requestsPerSecond, burst }: Terms,
  nowMs: number,
): RateLimited | undefined {
  if (requestsPerSecond === null) return undefined;
  const missing = MILLITOKENS_PER_REQUEST - refilled(account, requestsPerSecond, burst, nowMs);
  if (missing <= 0) return undefined;
  const retryAtMs = nowMs + Math.ceil(missing / requestsPerSecond);
  return { reason: "rate_limited", requestsPerSecond, retryAtMs };
}

export function countRequest(
  tx: Transaction,
  account: Row<"accounts">,
  { requestsPerSecond, burst }: Terms,
): void {
  if (requestsPerSecond === null) return;
  tx.updateAccount({
    id: account.id,
    rate_millitokens:
      refilled(account, requestsPerSecond, burst, tx.nowMs) - MILLITOKENS_PER_REQUEST,
    rate_refilled_at_ms: tx.nowMs,
  });
}

function refilled(account: Row<"accounts">, perSecond: number, burst: number, nowMs: number) {
  const elapsedMs = Math.max(0, nowMs - account.rate_refilled_at_ms);
  return Math.min(
    burst * MILLITOKENS_PER_REQUEST,
    account.rate_millitokens + elapsedMs * perSecond,
  );
}
