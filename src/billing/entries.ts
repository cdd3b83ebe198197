import type { LedgerKind, LedgerLine } from "../db/money-tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { startOfHour } from "../support/clock.ts";

export interface Entry {
  readonly kind: LedgerKind;
  readonly line: LedgerLine;
  readonly balanceMicros: number;
  /** These two are for a message or a verification. */
  readonly itemId?: string;
  readonly reservedMicros?: number;
  /** What it adds to its line's count: one by default, and minus one for a whole refund. */
  readonly quantity?: number;
}

/** Writes an entry into the account's open period, and keeps every running total in step. */
export function writeEntry(tx: Transaction, accountId: number, entry: Entry): void {
  const { kind, line, balanceMicros, itemId = null, reservedMicros = 0, quantity = 1 } = entry;
  const account = tx.account(accountId);
  const { period } = account;
  tx.insert("ledger", {
    account_id: accountId,
    period,
    kind,
    line,
    item_id: itemId,
    balance_micros: balanceMicros,
    reserved_micros: reservedMicros,
    created_at_ms: tx.nowMs,
  });
  tx.updateAccount({
    id: accountId,
    balance_micros: account.balance_micros + balanceMicros,
    reserved_micros: account.reserved_micros + reservedMicros,
    usage_micros: account.usage_micros - (itemId === null ? 0 : balanceMicros),
  });
  if (balanceMicros === 0) return;
  const totals = tx.sums.of("period_totals", { account_id: accountId, period, line });
  totals.quantity += quantity;
  totals.micros += balanceMicros;
  if (itemId === null) return;
  const hour = { hour_ms: startOfHour(tx.nowMs), account_id: accountId };
  tx.sums.of("message_stats", hour).spend_micros -= balanceMicros;
}
