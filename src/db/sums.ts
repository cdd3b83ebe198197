import type { Row } from "./tables.ts";

/** Tables whose rows are only ever added to: the columns that name a row, and those that count. */
export const SUMS = {
  period_totals: {
    keys: ["account_id", "period", "line"],
    counts: ["quantity", "micros", "folded_micros", "folded_reserved_micros"],
  },
  message_stats: {
    keys: ["hour_ms", "account_id"],
    counts: [
      ...(["accepted", "sent", "delivered", "failed", "unknown", "stopped", "sandbox"] as const),
      ...(["timed", "wait_ms", "spend_micros"] as const),
    ],
  },
  caller_stats: {
    keys: ["hour_ms", "account_id", "credential_id"],
    counts: ["prevented", "saved_micros", "unkeyed", "conflicts", "repeats"],
  },
  provider_stats: {
    keys: ["hour_ms", "provider"],
    counts: ["accepted", "rejected", "unavailable", "unknown", "call_ms"],
  },
} as const;

export type SumTable = keyof typeof SUMS;
export type Counts<Table extends SumTable> = Record<(typeof SUMS)[Table]["counts"][number], number>;
export type SumKey<Table extends SumTable> = Omit<Row<Table>, keyof Counts<Table>>;

type AnySum = Record<string, string | number>;

/** Amounts that wait to be added. Those for one row are added up here, so that it is written once. */
export class Sums {
  readonly #tables = new Map<SumTable, Map<string, AnySum>>();
  /** Most amounts go to the row that the last one went to. */
  readonly #latest = new Map<SumTable, AnySum>();

  get isEmpty(): boolean {
    return this.#tables.size === 0;
  }

  /** The row's amounts so far, to add to at once. */
  of<Table extends SumTable>(table: Table, key: SumKey<Table>): Counts<Table> {
    return this.#rowOf(table, key as AnySum) as Counts<Table>;
  }

  include(others: Sums): void {
    for (const [table, rows] of others.entries()) {
      for (const row of rows) {
        const own = this.#rowOf(table, row);
        for (const count of SUMS[table].counts)
          own[count] = Number(own[count]) + Number(row[count]);
      }
    }
  }

  /** In one order on every node, so that two which write the same rows never deadlock. */
  entries(): [SumTable, AnySum[]][] {
    const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);
    return [...this.#tables].map(([table, rows]) => [
      table,
      [...rows].sort(byKey).map(([, row]) => row),
    ]);
  }

  #rowOf(table: SumTable, key: AnySum): AnySum {
    const { keys, counts } = SUMS[table];
    const latest = this.#latest.get(table);
    if (latest && keys.every((column) => latest[column] === key[column])) return latest;
    const name = keys.map((column) => key[column]).join("/");
    const row = this.#tables
      .getOrInsertComputed(table, () => new Map())
      .getOrInsertComputed(name, () =>
        Object.fromEntries([
          ...keys.map((column) => [column, key[column]]),
          ...counts.map((column) => [column, 0]),
        ]),
      );
    this.#latest.set(table, row);
    return row;
  }
}
