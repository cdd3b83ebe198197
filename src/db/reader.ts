import type { Compilable, RawBuilder } from "kysely";
import type { AnyRow, Dialect, Statement } from "./engine.ts";
import { query } from "./query.ts";
import type { Row, TableName } from "./tables.ts";

type Query<Result> = Compilable<Result> | RawBuilder<Result>;

/** Typed queries, inside a transaction or outside one. */
export abstract class Reader {
  readonly dialect: Dialect;
  /** Made once and kept in the database, so that every node, backup and copy has it. */
  readonly hashingKey: string;

  constructor({ dialect, hashingKey }: Pick<Reader, "dialect" | "hashingKey">) {
    this.dialect = dialect;
    this.hashingKey = hashingKey;
  }

  abstract run(statement: Statement): Promise<AnyRow[]>;

  all<Result>(built: Query<Result>): Promise<Result[]> {
    return this.run(this.dialect.query(built.compile(query))) as Promise<Result[]>;
  }

  async first<Result>(built: Query<Result>): Promise<Result | undefined> {
    return (await this.all(built))[0];
  }

  /** The rows whose column holds one of the values: one fixed statement for any number of them. */
  async rowsBy<
    Table extends TableName,
    Column extends keyof Row<Table> & string,
    Wanted extends keyof Row<Table> & string = keyof Row<Table> & string,
  >(
    table: Table,
    column: Column,
    values: Iterable<Row<Table>[Column]>,
    wanted?: readonly Wanted[],
  ): Promise<Pick<Row<Table>, Wanted>[]> {
    const distinct = [...new Set(values)];
    if (distinct.length === 0) return [];
    const rows = await this.run(this.dialect.selectMany(table, column, distinct, wanted));
    return rows as Pick<Row<Table>, Wanted>[];
  }
}
