import { sql } from "kysely";
import type { Reader } from "../db/reader.ts";
import { type Counts, SUMS, type SumTable } from "../db/sums.ts";
import { DAY_MS, HOUR_MS } from "../support/clock.ts";

const RANGES = {
  "24h": { steps: 24, stepMs: HOUR_MS },
  "7d": { steps: 28, stepMs: 6 * HOUR_MS },
  "30d": { steps: 30, stepMs: DAY_MS },
};

export type Range = keyof typeof RANGES;
export const RANGE_NAMES = Object.keys(RANGES) as Range[];

export interface Span {
  readonly sinceMs: number;
  readonly steps: number;
  readonly stepMs: number;
}

/** Whole steps in UTC, the last of which holds the present. */
export function spanOf(range: Range, nowMs: number): Span {
  const { steps, stepMs } = RANGES[range];
  return { steps, stepMs, sinceMs: nowMs - (nowMs % stepMs) - (steps - 1) * stepMs };
}

/** A table's counts since a time, summed for each value of an expression. */
export async function sumsBy<Table extends SumTable, Group extends string | number>(
  reader: Reader,
  table: Table,
  group: string,
  { sinceMs, accountId }: { readonly sinceMs: number; readonly accountId?: number },
): Promise<Map<Group, Counts<Table>>> {
  const sums = SUMS[table].counts.map((count) =>
    sql.raw(`cast(sum("${count}") as bigint) as "${count}"`),
  );
  const rows = await reader.all(sql<Counts<Table> & { grouped: Group }>`
    select ${sql.raw(group)} as grouped, ${sql.join(sums)} from ${sql.table(table)}
    where hour_ms >= ${sinceMs} and ${accountId === undefined ? sql`true` : sql`account_id = ${accountId}`}
    group by 1`);
  return new Map(rows.map((row) => [row.grouped, row]));
}

export function totalOf<Table extends SumTable>(
  table: Table,
  rows: readonly (Counts<Table> | undefined)[],
): Counts<Table> {
  const sumOf = (count: string) =>
    rows.reduce((sum, row) => sum + (row?.[count as keyof Counts<Table>] ?? 0), 0);
  return Object.fromEntries(
    SUMS[table].counts.map((count) => [count, sumOf(count)]),
  ) as Counts<Table>;
}
