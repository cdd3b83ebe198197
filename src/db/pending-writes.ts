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

  /** Changes to one row are merged: a bulk update would apply only one of them. It keeps `change`. */
  update(table: MutableTable, change: AnyRow): void {
    const changes = this.#updates.getOrInsertComputed(table, () => new Map());
    const keys = PRIMARY_KEYS[table];
    let rowKey = change[keys[0]];
    for (let at = 1; at < keys.length; at++) rowKey += `\n${change[keys[at] as string]}`;
    const earlier = changes.get(rowKey);
    changes.set(rowKey, earlier ? { ...earlier, ...change } : change);
  }

  /** Empties the buffer. Inserts come first, as an update may be meant for one of them. */
  drain(dialect: Dialect): Statement[] {
    const statements: Statement[] = [];
    for (const [table, rows] of this.#inserts) {
      statements.push(dialect.insertMany(table, Object.keys(rows[0]), rows));
    }
    for (const [table, changes] of this.#updates) {
      const keys: readonly string[] = PRIMARY_KEYS[table];
      for (const { columns: all, rows } of byColumns(changes.values())) {
        const columns = all.filter((column) => !keys.includes(column));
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

/** Groups the changes that set the same columns. */
function byColumns(changes: Iterable<AnyRow>) {
  const groups: { columns: string[]; rows: AnyRow[] }[] = [];
  for (const change of changes) {
    const columns = Object.keys(change);
    const group = groups.find(
      (group) =>
        group.columns.length === columns.length &&
        group.columns.every((column, at) => column === columns[at]),
    );
    if (group) group.rows.push(change);
    else groups.push({ columns, rows: [change] });
  }
  return groups;
}
