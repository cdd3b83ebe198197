import type { AnyRow, Dialect } from "../engine.ts";
import { BEGIN, type SqliteStatement } from "./protocol.ts";

export const sqliteDialect: Dialect = {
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

  selectMany: (table, column, values) => ({
    sql: `select * from ${table} where ${column} in (select value from json_each($1))`,
    values: [JSON.stringify(values)],
  }),

  insertMany: (table, columns, rows) =>
    forEachRow(
      `insert into ${table} (${columns}) values (${columns.map(() => "?")})`,
      columns,
      rows,
    ),

  updateMany(table, keys, columns, rows) {
    const bind = (column: string) => `${column} = ?`;
    return forEachRow(
      `update ${table} set ${columns.map(bind)} where ${keys.map(bind).join(" and ")}`,
      [...columns, ...keys],
      rows,
    );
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
