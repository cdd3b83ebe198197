import { realpathSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { KeyIndex } from "./key-index.ts";
import {
  BEGIN,
  type Result,
  type SqliteStatement,
  UNINDEXED_KEY,
  type WorkerOptions,
} from "./protocol.ts";

const LOCK_TIMEOUT_MS = 5000;

// Readers need these for their checkpoints.
const DURABLE = [
  "synchronous = full",
  "fullfsync = on", // On macOS a plain fsync stops at the drive's cache.
];

const PRAGMAS = {
  reader: [
    ...DURABLE,
    "query_only = on",
    "cache_size = -2000", // Every commit empties it anyway.
  ],
  writer: [
    "journal_mode = wal",
    ...DURABLE,
    "wal_autocheckpoint = 8000", // Pages. A longer log folds more rewrites of one page into one.
    "cache_size = -8000", // Kibibytes. Writes go to the ends of the tables.
    "secure_delete = on", // Else what is erased would stay in the file's free space.
    "temp_store = memory", // A bulk write keeps a journal of its own, which would spill to a file.
  ],
};

interface Prepared {
  readonly statement: Sqlite.Statement<unknown[], unknown[]>;
  readonly columns?: string;
}

/** One synchronous connection. It lives on a worker thread. */
export class Connection {
  readonly #db: Sqlite.Database;
  readonly #inodes = new Map<string, number>();
  readonly #prepared = new Map<string, Prepared>();
  #keyIndex: KeyIndex | undefined;

  constructor({ path, role }: WorkerOptions) {
    this.#db = new Sqlite(path, { fileMustExist: true, timeout: 1 });
    for (const pragma of PRAGMAS[role]) whenUnlocked(() => this.#db.pragma(pragma));
    if (role === "reader") return;
    this.#db.function(UNINDEXED_KEY, (hash) => this.#keys.findUnindexed(String(hash)) ?? null);
    // The first read opens the write-ahead log.
    whenUnlocked(() => this.#db.pragma("schema_version"));
    for (const file of [path, `${realpathSync(path)}-wal`])
      this.#inodes.set(file, statSync(file).ino);
  }

  run(statement: SqliteStatement): Result {
    if (statement.sql === BEGIN) this.#assertFilesInPlace();
    if (this.#db.inTransaction) return this.#execute(statement);
    if (statement.usesKeys) throw new Error("keys are found only in a transaction");
    return whenUnlocked(() => this.#execute(statement));
  }

  rollBack(): void {
    this.#keyIndex = undefined;
    if (this.#db.inTransaction) this.#db.exec("rollback");
  }

  close(): void {
    this.#db.close();
  }

  #execute({ sql, values = [], isPositional, usesKeys, addsKeys }: SqliteStatement): Result {
    const { statement, columns } = this.#prepared.getOrInsertComputed(sql, () =>
      this.#prepare(sql),
    );
    const bound = isPositional ? values : [Object.fromEntries(values.map((v, at) => [at + 1, v]))];
    if (usesKeys) this.#keys.catchUp();
    if (columns) {
      const rows = statement.all(...bound);
      return rows.length > 0 ? [columns, rows] : null;
    }
    const lastId = Number(statement.run(...bound).lastInsertRowid);
    addsKeys?.forEach((hash, at) => void this.#keys.add(hash, lastId - addsKeys.length + 1 + at));
    return null;
  }

  #prepare(sql: string): Prepared {
    const statement = this.#db.prepare<unknown[], unknown[]>(sql);
    if (!statement.reader) return { statement };
    const columns = JSON.stringify(statement.columns().map(({ name }) => name));
    return { statement: statement.raw(), columns };
  }

  get #keys(): KeyIndex {
    this.#keyIndex ??= new KeyIndex(this.#db);
    return this.#keyIndex;
  }

  // SQLite would go on committing to a deleted file, and all of it would vanish at the next start.
  #assertFilesInPlace(): void {
    for (const [file, inode] of this.#inodes) {
      if (statSync(file, { throwIfNoEntry: false })?.ino === inode) continue;
      throw new Sqlite.SqliteError(`${file} was moved, replaced or deleted`, "SQLITE_CANTOPEN");
    }
  }
}

// SQLite's own wait backs off to 100 ms between tries, and would rarely find the gap between a
// busy server's transactions. This tries every millisecond.
function whenUnlocked<Result>(action: () => Result): Result {
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  for (;;) {
    try {
      return action();
    } catch (error) {
      const busy = error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");
      if (!busy || performance.now() > deadline) throw error;
    }
  }
}
