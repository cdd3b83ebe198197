import { ACCOUNT_COLUMNS, addOnConflict } from "../common-sql.ts";
import type { AnyRow, Dialect } from "../engine.ts";
import { gapSql } from "../gap.ts";
import { BEGIN, type SqliteStatement } from "./protocol.ts";

/** Its rows are found by hash through `KeyIndex`, not by SQL. */
const KEYS = "idempotency_keys";

export const sqliteDialect: Dialect = {
  name: "sqlite",
  begin: { sql: BEGIN },
  clock: { sql: "select cast(round(unixepoch('subsec') * 1000) as integer) as now_ms" },
  tables: { sql: "select name from sqlite_schema where type = 'table'" },
  types: {
    serialKey: "integer primary key",
    integer: "integer",
    text: "text",
    tableOptions: "strict",
    clusteredTableOptions: "strict, without rowid",
  },

  // BEGIN IMMEDIATE has locked the whole database.
  lockShared: [],
  lockAccounts: (ids) => sqliteDialect.selectMany("accounts", "id", ids, [ACCOUNT_COLUMNS]),
  durability: { sql: "select synchronous >= 2 as synchronous from pragma_synchronous" },
  gap: { sql: gapSql({}) },

  query: ({ sql, parameters }) => ({ sql, values: parameters }),

  selectMany(table, column, values, columns = ["*"]): SqliteStatement {
    if (table === KEYS && column === "hash") {
      const sql = `select ${columns} from ${KEYS} where id = ?`;
      return { sql, values, bulk: "each", width: 1, hashAt: 0 };
    }
    return {
      sql: `select ${columns} from ${table} where ${column} in (select value from json_each($1))`,
      values: [JSON.stringify(values)],
    };
  },

  insertMany: (table, columns, rows): SqliteStatement => ({
    // OR FAIL spares SQLite a journal for each statement. Any failure rolls everything back anyway.
    sql: `insert or fail into ${table} (${columns}) values`,
    bulk: "insert",
    hashAt: table === KEYS ? columns.indexOf("hash") : undefined,
    ...endToEnd(columns, rows),
  }),

  addMany(table, keys, columns, rows): SqliteStatement {
    const all = [...keys, ...columns];
    return {
      sql: `insert into ${table} (${all}) values (${all.map(() => "?")}) ${addOnConflict(table, keys, columns)}`,
      bulk: "each",
      ...endToEnd(all, rows),
    };
  },

  catchUpSerial: () => [],

  deleteMany(table, column, values): SqliteStatement {
    const sql = `delete from ${table} where ${table === KEYS ? "id" : column} = ?`;
    return { sql, values, bulk: "each", width: 1, hashAt: table === KEYS ? 0 : undefined };
  },

  updateMany(table, keys, columns, rows): SqliteStatement {
    const bind = (column: string) => `${column} = ?`;
    const where = table === KEYS ? "id = ?" : keys.map(bind).join(" and ");
    return {
      sql: `update ${table} set ${columns.map(bind)} where ${where}`,
      bulk: "each",
      hashAt: table === KEYS ? columns.length : undefined,
      ...endToEnd([...columns, ...keys], rows),
    };
  },
};

function endToEnd(columns: readonly string[], rows: readonly AnyRow[]) {
  const values = [];
  for (const row of rows) {
    // Reading the property that `for…in` is at needs no look-up, and most rows are in this order.
    let position = 0;
    for (const own in row) {
      const wanted = columns[position++] ?? own;
      values.push(own === wanted ? row[own] : row[wanted]);
    }
  }
  return { values, width: columns.length };
}
