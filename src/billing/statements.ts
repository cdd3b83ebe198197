import { stringify } from "csv-stringify/sync";
import type { Database } from "../db/database.ts";
import { groupBy } from "../support/collections.ts";
import { isoTime } from "../support/time.ts";
import { watchingBalance } from "./low-balance.ts";
import { MICROS_PER_DOLLAR } from "./money.ts";
import { closeEndedPeriods } from "./periods.ts";

type Statement = Awaited<ReturnType<typeof listStatements>>[number];

/** Oldest first. The last is the open period's, so far. They read running totals, not the ledger. */
export function listStatements(db: Database, accountId: number) {
  return watchingBalance(db, accountId, async (tx) => {
    closeEndedPeriods(tx, accountId);
    const [closed, totals] = await Promise.all([
      tx.rowsBy("periods", "account_id", [accountId]),
      tx.rowsBy("period_totals", "account_id", [accountId]),
    ]);
    const { period, plan, period_starts_at_ms, period_ends_at_ms, balance_micros } =
      tx.account(accountId);
    const open = {
      period,
      plan,
      starts_at_ms: period_starts_at_ms,
      ends_at_ms: period_ends_at_ms,
      closing_micros: balance_micros,
    };
    const periods = [...closed.sort((a, b) => a.period - b.period), open];
    const totalsOf = groupBy(
      totals.filter((total) => total.micros !== 0 || total.quantity !== 0),
      (total) => total.period,
    );

    return periods.map((one, index) => ({
      period: one.period,
      plan: one.plan,
      closed: one !== open,
      startsAt: isoTime(one.starts_at_ms),
      endsAt: isoTime(one.ends_at_ms),
      openingMicros: periods[index - 1]?.closing_micros ?? 0,
      lines: (totalsOf.get(one.period) ?? [])
        .map(({ line, quantity, micros }) => ({ line, quantity, micros }))
        .sort((a, b) => (a.line < b.line ? -1 : 1)),
      closingMicros: one.closing_micros,
    }));
  });
}

/** Each period's opening balance and lines add up to its closing balance. */
export function statementsAsCsv(account: string, statements: readonly Statement[]): string {
  const rows = statements.flatMap(
    ({ period, startsAt, endsAt, openingMicros, lines, closingMicros }) =>
      [
        { line: "opening_balance", quantity: null, micros: openingMicros },
        ...lines,
        { line: "closing_balance", quantity: null, micros: closingMicros },
      ].map(({ line, quantity, micros }) => [
        account,
        period,
        startsAt,
        endsAt,
        line,
        quantity,
        micros,
        micros / MICROS_PER_DOLLAR,
      ]),
  );
  return stringify(rows, {
    header: true,
    columns: ["account", "period", "starts_at", "ends_at", "line", "quantity", "micros", "dollars"],
    escape_formulas: true,
    // A minus before a number starts no formula.
    cast: { number: (value) => ({ value: String(value), escape_formulas: false }) },
  });
}
