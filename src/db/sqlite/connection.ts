import { statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import type { AnyRow } from "../engine.ts";
import { KeyIndex } from "./key-index.ts";
import { BEGIN, type SqliteStatement, type WorkerOptions } from "./protocol.ts";

const LOCK_TIMEOUT_MS = 5000;

const PRAGMAS = {
  reader: ["query_only = on"],
  writer: [
    "journal_mode = wal",
    "synchronous = full",
    "fullfsync = on", // On macOS a plain fsync stops at the drive's cache.
    "wal_autocheckpoint = 4000",
  ],
};

/** One synchronous connection. It lives on a worker thread. */
export class Connection {
  readonly #db: Sqlite.Database;
  readonly #inode: number;
  readonly #prepared = new Map<string, Sqlite.Statement<unknown[], AnyRow>>();
  #keyIndex: KeyIndex | undefined;

  constructor({ path, role }: WorkerOptions) {
    this.#db = new Sqlite(path, { fileMustExist: true, timeout: 1 });
    this.#inode = statSync(path).ino;
    for (const pragma of PRAGMAS[role]) whenUnlocked(() => this.#db.pragma(pragma));
  }

  run(statement: SqliteStatement): AnyRow[] {
    if (statement.sql === BEGIN) this.#assertFileInPlace();
    if (this.#db.inTransaction) return this.#execute(statement);
    return whenUnlocked(() => this.#execute(statement));
  }

  rollBack(): void {
    this.#keyIndex = undefined;
    if (this.#db.inTransaction) this.#db.exec("rollback");
  }

  close(): void {
    this.#db.close();
  }

  #execute({ sql, values = [], width, keys }: SqliteStatement): AnyRow[] {
    const statement = this.#prepare(sql);
    const rows: AnyRow[] = [];
    if (!width) {
      const numbered = Object.fromEntries(values.map((value, index) => [index + 1, value]));
      if (statement.reader) return statement.all(numbered);
      statement.run(numbered);
      return rows;
    }

    const keyIndex = keys && this.#currentKeyIndex();
    for (let start = 0; start < values.length; start += width) {
      const row = values.slice(start, start + width);
      if (!keyIndex) {
        statement.run(...row);
      } else if (keys === "add") {
        keyIndex.add(String(row.at(-1)), Number(statement.run(...row).lastInsertRowid));
      } else {
        const id = keyIndex.find(String(row.pop()));
        if (id === undefined) continue;
        if (statement.reader) rows.push(...statement.all(...row, id));
        else statement.run(...row, id);
      }
    }
    return rows;
  }

  #prepare(sql: string) {
    let statement = this.#prepared.get(sql);
    if (!statement) {
      statement = this.#db.prepare<unknown[], AnyRow>(sql);
      this.#prepared.set(sql, statement);
    }
    return statement;
  }

  #currentKeyIndex(): KeyIndex {
    if (!this.#db.inTransaction) throw new Error("keys can be found only in a transaction");
    this.#keyIndex ??= new KeyIndex(this.#db);
    this.#keyIndex.catchUp();
    return this.#keyIndex;
  }

  // SQLite would go on committing to a deleted file, and all of it would vanish at the next start.
  #assertFileInPlace(): void {
    if (statSync(this.#db.name, { throwIfNoEntry: false })?.ino !== this.#inode) {
      throw new Sqlite.SqliteError("the database file was moved or deleted", "SQLITE_CANTOPEN");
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
