import type { CompiledQuery } from "kysely";

export type AnyRow = Record<string, unknown>;

/** SQL and its values, in whatever form the engine that made it runs fastest. */
export interface Statement {
  readonly sql: string;
  readonly values?: readonly unknown[];
}

/** All that differs between SQLite and PostgreSQL. Everything above it is written once. */
export interface Engine {
  readonly dialect: Dialect;
  /** Runs one statement on committed data, without holding up the writer. */
  read(statement: Statement): Promise<AnyRow[]>;
  /** The connection for one write transaction. A node runs one at a time. */
  writer(): Promise<Writer>;
  /** Throws an `InputError` if the server is set up in a way that would lose or refuse data. */
  checkSettings?(): Promise<void>;
  /** Takes a reply that the writer has ready, without waiting for the event loop to come round. */
  collect?(): void;
  close(): Promise<void>;
}

export interface Writer {
  /** Runs the statements in order, in one round trip, and gives the rows of each. */
  run(statements: readonly Statement[]): Promise<AnyRow[][]>;
  /** Runs the statements and commits, synced to disk. */
  commit(statements: readonly Statement[]): Promise<void>;
  /** Drops whatever is uncommitted. Never fails. */
  abandon(): Promise<void>;
}

export interface Dialect {
  readonly name: "sqlite" | "postgres";
  readonly begin: Statement;
  /** Selects `now_ms` from the database's clock. */
  readonly clock: Statement;
  /** Selects `name` for each table. */
  readonly tables: Statement;
  /** Keeps other nodes from migrating until the transaction ends. */
  readonly lockSchema: readonly Statement[];
  readonly types: ColumnTypes;
  /** Selects the accounts and keeps other writers off them until the transaction ends. */
  lockAccounts(ids: readonly number[]): Statement;
  query(query: CompiledQuery): Statement;
  selectMany(
    table: string,
    column: string,
    values: readonly unknown[],
    columns?: readonly string[],
  ): Statement;
  insertMany(table: string, columns: readonly string[], rows: readonly AnyRow[]): Statement;
  updateMany(
    table: string,
    keys: readonly string[],
    columns: readonly string[],
    rows: readonly AnyRow[],
  ): Statement;
}

export interface ColumnTypes {
  readonly serialKey: string;
  readonly integer: string;
  /** Compared byte by byte, so that ids sort alike on every engine and locale. */
  readonly text: string;
  readonly tableOptions: string;
  /** For a table of small rows that is only read through its primary key. */
  readonly clusteredTableOptions: string;
}

export type DatabaseFault =
  /** The database is gone, full or locked. Nothing was written. */
  | "unavailable"
  /** The database refused a statement. Nothing was written. */
  | "refused"
  /** COMMIT was sent and not confirmed. Everything was written, or nothing. */
  | "commit_unknown";

export class DatabaseError extends Error {
  override readonly name = "DatabaseError";
  readonly fault: DatabaseFault;

  constructor(fault: DatabaseFault, message: string) {
    super(message);
    this.fault = fault;
  }
}
