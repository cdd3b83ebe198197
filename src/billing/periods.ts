// The open period lives in the account's row. Closing it and charging for it are one change to that
// row under its lock, so no retry, restart or second node can do either twice.
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import { DAY_MS } from "../support/clock.ts";
import { monthsAfter, nextAnniversaryMs } from "./calendar.ts";
import { writeEntry } from "./entries.ts";
import { watchingBalance } from "./low-balance.ts";
import { termsOf } from "./plans.ts";

export function closeEndedPeriods(tx: Transaction, accountId: number): void {
  const account = tx.account(accountId);
  while (account.period_ends_at_ms <= tx.nowMs) {
    const { minimumMicros, minimumOnlyIfPaid } = termsOf(account);
    const isFree =
      account.period_starts_at_ms < account.billing_anchor_ms ||
      (minimumOnlyIfPaid && !account.paid);
    // Refunds of an earlier period's sends can take usage below zero.
    const shortfall = minimumMicros - Math.max(0, account.usage_micros);
    if (!isFree && shortfall > 0)
      writeEntry(tx, accountId, { kind: "fee", line: "minimum", balanceMicros: -shortfall });
    closePeriod(tx, accountId, account.period_ends_at_ms, account.billing_anchor_ms);
  }
}

/** An account's first plan with free days ends the open period now, with no minimum, and starts with those. */
export function startPlan(tx: Transaction, accountId: number, formerPlan?: string): void {
  const account = tx.account(accountId);
  const { freeDays, termMonths } = termsOf(account);
  tx.updateAccount({
    id: accountId,
    term_ends_at_ms: termMonths > 0 ? monthsAfter(tx.nowMs, termMonths) : null,
  });
  const hasHadFreeDays = account.billing_anchor_ms !== account.created_at_ms;
  if (freeDays === 0 || hasHadFreeDays) return;
  const anchorMs = tx.nowMs + freeDays * DAY_MS;
  if (formerPlan) closePeriod(tx, accountId, tx.nowMs, anchorMs, formerPlan);
  else
    tx.updateAccount({ id: accountId, billing_anchor_ms: anchorMs, period_ends_at_ms: anchorMs });
}

/** For accounts that have posted nothing since their period ended. */
export async function closeDuePeriods(db: Database): Promise<void> {
  const due = await db.all(
    query
      .selectFrom("accounts")
      .select("id")
      .where("period_ends_at_ms", "<=", await db.nowMs()),
  );
  await Promise.all(
    due.map(({ id }) => watchingBalance(db, id, (tx) => closeEndedPeriods(tx, id))),
  );
}

function closePeriod(
  tx: Transaction,
  id: number,
  endsAtMs: number,
  anchorMs: number,
  plan = tx.account(id).plan,
): void {
  const { period, period_starts_at_ms, balance_micros } = tx.account(id);
  tx.insert("periods", {
    account_id: id,
    period,
    plan,
    starts_at_ms: period_starts_at_ms,
    ends_at_ms: endsAtMs,
    closing_micros: balance_micros,
  });
  tx.updateAccount({
    id,
    period: period + 1,
    usage_micros: 0,
    billing_anchor_ms: anchorMs,
    period_starts_at_ms: endsAtMs,
    period_ends_at_ms: nextAnniversaryMs(anchorMs, endsAtMs),
  });
}
