import type { AnyRow, Dialect } from "../engine.ts";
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
  lockSchema: [],
  lockAccounts: (ids) => sqliteDialect.selectMany("accounts", "id", ids),

  query: ({ sql, parameters }) => ({ sql, values: parameters }),

  selectMany(table, column, values): SqliteStatement {
    if (table === KEYS && column === "hash") {
      return { sql: `select * from ${KEYS} where id = ?`, values, width: 1, keys: "find" };
    }
    return {
      sql: `select * from ${table} where ${column} in (select value from json_each($1))`,
      values: [JSON.stringify(values)],
    };
  },

  insertMany(table, columns, rows) {
    const insert = (columns: readonly string[]) =>
      forEachRow(
        `insert into ${table} (${columns}) values (${columns.map(() => "?")})`,
        columns,
        rows,
      );
    if (table !== KEYS) return insert(columns);
    return { ...insert([...columns.filter((column) => column !== "hash"), "hash"]), keys: "add" };
  },

  updateMany(table, keys, columns, rows) {
    const bind = (column: string) => `${column} = ?`;
    const where = table === KEYS ? "id = ?" : keys.map(bind).join(" and ");
    const sql = `update ${table} set ${columns.map(bind)} where ${where}`;
    const statement = forEachRow(sql, [...columns, ...keys], rows);
    return table === KEYS ? { ...statement, keys: "find" } : statement;
  },
};

function forEachRow(
  sql: string,
  columns: readonly string[],
  rows: readonly AnyRow[],
): SqliteStatement {
  const values = [];
  for (const row of rows) for (const column of columns) values.push(row[column]);
  return { sql, values, width: columns.length };
}
