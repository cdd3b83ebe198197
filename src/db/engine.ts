import type { CompiledQuery } from "kysely";

export type AnyRow = Record<string, unknown>;

/** SQL and its values, in whatever form the engine that made it runs fastest. */
export interface Statement {
  readonly sql: string;
  readonly values?: readonly unknown[];
  /** Runs often and finds its rows by key, so it is worth planning once for each connection. */
  readonly prepare?: boolean;
}

/** All that differs between SQLite and PostgreSQL. Everything above it is written once. */
export interface Engine {
  readonly dialect: Dialect;
  /** Runs one statement on committed data, without holding up the writer. */
  read(statement: Statement): Promise<AnyRow[]>;
  /** The connection for one write transaction. A node runs one at a time. */
  writer(): Promise<Writer>;
  snapshot(): Promise<Snapshot>;
  /** Throws an `InputError` if the server is set up in a way that would lose or refuse data. */
  checkSettings?(): Promise<void>;
  /** Takes a reply that the writer has ready, without waiting for the event loop to come round. */
  collect?(): void;
  close(): Promise<void>;
}

/** A row may hold megabytes, so a batch is small. */
export const SNAPSHOT_BATCH_ROWS = 200;

/** The whole database as of one instant, while others go on writing. */
export interface Snapshot {
  rowsOf(table: string): AsyncIterable<AnyRow[]>;
  close(): Promise<void>;
}

export interface Writer {
  /** Runs the statements in order, in one round trip, and gives the rows of each. */
  run(statements: readonly Statement[]): Promise<AnyRow[][]>;
  /** Runs the statements and commits, synced to disk. */
  commit(statements: readonly Statement[]): Promise<void>;
  /** After a commit that erased something, which earlier commits have left in the log. Never fails. */
  emptyLog?(): Promise<void>;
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
  /** Selects whether each setting that a commit's survival needs is on, and any `standbys` that it waits for. */
  readonly durability: Statement;
  readonly lockShared: readonly Statement[];
  /** Expressions that change when the server's history is not the one that the data last saw. */
  readonly lineage?: Readonly<Record<"identity" | "timeline", string>>;
  /** Selects `cause`, which is null unless the database may have forgotten sends. */
  readonly gap: Statement;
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
  /** Adds each row's other columns to the row with its keys, which is made if need be. */
  addMany(
    table: string,
    keys: readonly string[],
    columns: readonly string[],
    rows: readonly AnyRow[],
  ): Statement;
  /** Moves a table's counter past the ids that were copied into it. */
  catchUpSerial(table: string): readonly Statement[];
  deleteMany(table: string, column: string, values: readonly unknown[]): Statement;
  updateMany(
    table: string,
    keys: readonly string[],
    columns: readonly string[],
    rows: readonly AnyRow[],
  ): Statement;
}

export type Migration = (dialect: Dialect) => readonly string[];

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
