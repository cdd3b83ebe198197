import { realpathSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import type { AnyRow } from "../engine.ts";
import { KeyIndex } from "./key-index.ts";
import {
  BEGIN,
  type BulkStatement,
  type PlainStatement,
  type SqliteStatement,
  type WorkerOptions,
} from "./protocol.ts";

const LOCK_TIMEOUT_MS = 5000;
/** Halves the cost of a row against one statement each. More gains nothing. */
const ROWS_PER_INSERT = 16;

const PRAGMAS = {
  reader: ["query_only = on"],
  writer: [
    "journal_mode = wal",
    "synchronous = full",
    "wal_autocheckpoint = 8000", // Pages. A longer log folds more rewrites of one page into one.
    "fullfsync = on", // On macOS a plain fsync stops at the drive's cache.
    "secure_delete = on", // Else what is erased would stay in the file's free space.
  ],
};

/** One synchronous connection. It lives on a worker thread. */
export class Connection {
  readonly #db: Sqlite.Database;
  readonly #inodes = new Map<string, number>();
  readonly #prepared = new Map<string, Sqlite.Statement<unknown[], AnyRow>>();
  #keyIndex: KeyIndex | undefined;

  constructor({ path, role }: WorkerOptions) {
    this.#db = new Sqlite(path, { fileMustExist: true, timeout: 1 });
    for (const pragma of PRAGMAS[role]) whenUnlocked(() => this.#db.pragma(pragma));
    if (role === "reader") return;
    // The first read opens the write-ahead log.
    whenUnlocked(() => this.#db.pragma("schema_version"));
    for (const file of [path, `${realpathSync(path)}-wal`])
      this.#inodes.set(file, statSync(file).ino);
  }

  run(statement: SqliteStatement): AnyRow[] {
    if (statement.sql === BEGIN) this.#assertFilesInPlace();
    if (this.#db.inTransaction) return this.#execute(statement);
    if (statement.bulk) throw new Error("a bulk statement needs a transaction");
    return whenUnlocked(() => this.#execute(statement));
  }

  rollBack(): void {
    this.#keyIndex = undefined;
    if (this.#db.inTransaction) this.#db.exec("rollback");
  }

  close(): void {
    this.#db.close();
  }

  #execute(statement: SqliteStatement): AnyRow[] {
    if (!statement.bulk) return this.#runOnce(statement);
    if (statement.hashAt !== undefined) this.#keys.catchUp();
    if (statement.bulk === "each") return this.#runForEachRow(statement);
    this.#insert(statement);
    return [];
  }

  #runOnce({ sql, values = [] }: PlainStatement): AnyRow[] {
    const numbered = Object.fromEntries(values.map((value, index) => [index + 1, value]));
    return rowsOf(this.#prepare(sql), [numbered]);
  }

  #runForEachRow({ sql, values, width, hashAt }: BulkStatement): AnyRow[] {
    const statement = this.#prepare(sql);
    const found: AnyRow[] = [];
    for (let start = 0; start < values.length; start += width) {
      const row = values.slice(start, start + width);
      if (hashAt !== undefined) {
        row[hashAt] = this.#keys.find(String(row[hashAt]));
        if (row[hashAt] === undefined) continue;
      }
      found.push(...rowsOf(statement, row));
    }
    return found;
  }

  #insert({ sql, values, width, hashAt }: BulkStatement): void {
    for (let start = 0; start < values.length; start += ROWS_PER_INSERT * width) {
      const chunk = values.slice(start, start + ROWS_PER_INSERT * width);
      const count = chunk.length / width;
      const statement = this.#prepare(`${count} ${sql}`, () => sql + placeholders(count, width));
      const firstId = Number(statement.run(...chunk).lastInsertRowid) - count + 1;
      for (let row = 0; hashAt !== undefined && row < count; row++) {
        this.#keys.add(String(chunk[row * width + hashAt]), firstId + row);
      }
    }
  }

  #prepare(name: string, sqlOf = () => name) {
    let statement = this.#prepared.get(name);
    if (!statement) {
      statement = this.#db.prepare<unknown[], AnyRow>(sqlOf());
      this.#prepared.set(name, statement);
    }
    return statement;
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

function placeholders(rows: number, width: number): string {
  return Array(rows)
    .fill(`(${Array(width).fill("?")})`)
    .join();
}

function rowsOf(statement: Sqlite.Statement<unknown[], AnyRow>, values: readonly unknown[]) {
  if (statement.reader) return statement.all(...values);
  statement.run(...values);
  return [];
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
