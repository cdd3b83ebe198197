import { varyingColumns } from "../batch.ts";
import { ACCOUNT_COLUMNS, addOnConflict } from "../common-sql.ts";
import type { AnyRow, Dialect } from "../engine.ts";
import { gapSql } from "../gap.ts";
import { BEGIN, type SqliteStatement, UNINDEXED_KEY } from "./protocol.ts";

/** Its rows are found by hash through `KeyIndex`. */
const KEYS = "idempotency_keys";

/** What differs between the rows of one write, as an array for each. */
const ROWS = "jsonb_each(?)";
/** The value that every row has, or else where each row has its own. */
const CELL = "coalesce(?, value ->> ?)";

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

  selectMany: (table, column, values, columns = ["*"]) =>
    whereAny(`select ${columns} from ${table}`, table, column, values),

  deleteMany: (table, column, values) => whereAny(`delete from ${table}`, table, column, values),

  insertMany: (table, columns, rows): SqliteStatement => ({
    sql: `insert into ${table} (${columns}) select ${columns.map(() => CELL)} from ${ROWS}`,
    values: cellsOf(columns, rows),
    isPositional: true,
    usesKeys: table === KEYS,
    addsKeys: table === KEYS ? rows.map((row) => row.hash as string) : undefined,
  }),

  addMany(table, keys, columns, rows): SqliteStatement {
    const insert = sqliteDialect.insertMany(table, [...keys, ...columns], rows);
    // Without a WHERE, SQLite would read the ON as a join's.
    return { ...insert, sql: `${insert.sql} where true ${addOnConflict(table, keys, columns)}` };
  },

  updateMany(table, keys, columns, rows): SqliteStatement {
    const change = [...keys, ...columns].map((column) => `${CELL} as ${column}`);
    const where =
      table === KEYS
        ? `id = ${keyIdOf("change.hash")}`
        : keys.map((key) => `${table}.${key} = change.${key}`).join(" and ");
    return {
      sql: `update ${table} set ${columns.map((column) => `${column} = change.${column}`)}
        from (select ${change} from ${ROWS}) as change where ${where}`,
      values: cellsOf([...keys, ...columns], rows),
      isPositional: true,
      usesKeys: table === KEYS,
    };
  },

  catchUpSerial: () => [],
};

function whereAny(
  head: string,
  table: string,
  column: string,
  values: readonly unknown[],
): SqliteStatement {
  const usesKeys = table === KEYS && column === "hash";
  const [found, by] = usesKeys ? ["id", keyIdOf("value")] : [column, "value"];
  return {
    sql: `${head} where ${found} in (select ${by} from json_each(?))`,
    values: [JSON.stringify(values)],
    isPositional: true,
    usesKeys,
  };
}

function keyIdOf(hash: string): string {
  return `coalesce(${UNINDEXED_KEY}(${hash}), (select key_id from key_index where key_index.hash = ${hash}))`;
}

/** The values for one `CELL` for each column, and then for `ROWS`. */
function cellsOf(columns: readonly string[], rows: readonly AnyRow[]): unknown[] {
  const varying = varyingColumns(rows);
  const values = [];
  for (const column of columns) {
    const at = varying.indexOf(column);
    if (at < 0) values.push(rows[0]?.[column] ?? null, null);
    else values.push(null, `$[${at}]`);
  }
  values.push(JSON.stringify(rows.map((row) => varying.map((column) => row[column]))));
  return values;
}
