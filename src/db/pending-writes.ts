import { groupBy } from "../support/collections.ts";
import type { AnyRow, Dialect, Statement } from "./engine.ts";
import { type MutableTable, PRIMARY_KEYS, type Row, type TableName } from "./tables.ts";

type Totals = Row<"period_totals">;

const SUMMED = ["quantity", "micros", "folded_micros", "folded_reserved_micros"] as const;

/** Gathers a transaction's single-row writes, so that each table takes them in one statement. */
export class PendingWrites {
  readonly #inserts = new Map<TableName, [AnyRow, ...AnyRow[]]>();
  readonly #updates = new Map<MutableTable, Map<unknown, AnyRow>>();
  readonly #totals = new Map<string, Totals>();

  insert(table: TableName, row: AnyRow): void {
    const rows = this.#inserts.get(table);
    if (rows) rows.push(row);
    else this.#inserts.set(table, [row]);
  }

  /** Changes to one row are merged: a bulk update would apply only one of them. */
  update(table: MutableTable, change: AnyRow): void {
    const changes = this.#updates.getOrInsertComputed(table, () => new Map());
    const keys = PRIMARY_KEYS[table];
    const rowKey = keys.length === 1 ? change[keys[0]] : keys.map((key) => change[key]).join("\n");
    const earlier = changes.get(rowKey);
    if (earlier) Object.assign(earlier, change);
    else changes.set(rowKey, { ...change });
  }

  /** Sums that share a key are added up here, so that a group costs one write for each line. */
  addToTotals(row: Totals): void {
    const key = `${row.account_id}/${row.period}/${row.line}`;
    const earlier = this.#totals.get(key);
    if (earlier) for (const column of SUMMED) earlier[column] += row[column];
    else this.#totals.set(key, row);
  }

  /** Empties the buffer. Inserts come first, as an update may be meant for one of them. */
  drain(dialect: Dialect): Statement[] {
    const statements: Statement[] = [];
    for (const [table, rows] of this.#inserts) {
      statements.push(dialect.insertMany(table, Object.keys(rows[0]), rows));
    }
    for (const [table, changes] of this.#updates) {
      const keys: readonly string[] = PRIMARY_KEYS[table];
      for (const rows of groupBy(changes.values(), (row) => Object.keys(row).join()).values()) {
        const columns = Object.keys(rows[0]).filter((column) => !keys.includes(column));
        statements.push(dialect.updateMany(table, keys, columns, rows));
      }
    }
    if (this.#totals.size > 0) {
      statements.push(
        dialect.addMany("period_totals", ["account_id", "period", "line"], SUMMED, [
          ...this.#totals.values(),
        ]),
      );
    }
    this.#totals.clear();
    this.#inserts.clear();
    this.#updates.clear();
    return statements;
  }
}
