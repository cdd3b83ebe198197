import { groupBy } from "../support/collections.ts";
import type { AnyRow, Dialect, Statement } from "./engine.ts";
import { SUMS, Sums } from "./sums.ts";
import { type MutableTable, PRIMARY_KEYS, type TableName } from "./tables.ts";

/** Gathers a transaction's single-row writes, so that each table takes them in one statement. */
export class PendingWrites {
  readonly #inserts = new Map<TableName, [AnyRow, ...AnyRow[]]>();
  readonly #updates = new Map<MutableTable, Map<unknown, AnyRow>>();
  sums = new Sums();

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
    if (!this.sums.isEmpty) {
      for (const [table, rows] of this.sums.entries())
        statements.push(dialect.addMany(table, SUMS[table].keys, SUMS[table].counts, rows));
      this.sums = new Sums();
    }
    this.#inserts.clear();
    this.#updates.clear();
    return statements;
  }
}
