// Holds one SQLite connection, so that syncs and long reads never block the event loop.
import { statSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import Sqlite from "better-sqlite3";
import type { AnyRow, DatabaseFault } from "../engine.ts";
import {
  BEGIN,
  COMMIT,
  type SqliteStatement,
  type WorkerOptions,
  type WorkerReply,
  type WorkerRequest,
} from "./protocol.ts";

const LOCK_TIMEOUT_MS = 5000;

const { path, role } = workerData as WorkerOptions;
const db = new Sqlite(path, { fileMustExist: true, timeout: 1 });
const inode = statSync(path).ino;
const prepared = new Map<string, Sqlite.Statement<unknown[], AnyRow>>();

whenUnlocked(() => {
  if (role === "reader") return db.pragma("query_only = on");
  db.pragma("journal_mode = wal");
  db.pragma("synchronous = full");
  db.pragma("fullfsync = on"); // On macOS a plain fsync stops at the drive's cache.
  // Keys land on random pages. Rarer checkpoints write each such page once for many keys.
  db.pragma("wal_autocheckpoint = 10000");
  return db.pragma("cache_size = -32000");
});

parentPort?.on("message", (request: WorkerRequest) => {
  if (request === "close") {
    db.close();
    parentPort?.close();
  } else if (request === "abandon") {
    if (db.inTransaction) db.exec("rollback");
    parentPort?.postMessage({ rows: [] } satisfies WorkerReply);
  } else {
    parentPort?.postMessage(runAll(request));
  }
});

function runAll(statements: readonly SqliteStatement[]): WorkerReply {
  const rows: AnyRow[][] = [];
  for (const statement of statements) {
    try {
      if (statement.sql === BEGIN) assertFileInPlace();
      rows.push(db.inTransaction ? run(statement) : whenUnlocked(() => run(statement)));
    } catch (error) {
      return { fault: faultOf(error, statement), message: (error as Error).message };
    }
  }
  return { rows };
}

function run({ sql, values = [], width }: SqliteStatement): AnyRow[] {
  let statement = prepared.get(sql);
  if (!statement) {
    statement = db.prepare<unknown[], AnyRow>(sql);
    prepared.set(sql, statement);
  }
  if (width) {
    for (let start = 0; start < values.length; start += width) {
      statement.run(...values.slice(start, start + width));
    }
    return [];
  }
  const numbered = Object.fromEntries(values.map((value, index) => [index + 1, value]));
  if (statement.reader) return statement.all(numbered);
  statement.run(numbered);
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

// SQLite would go on committing to a deleted file, and all of it would vanish at the next start.
function assertFileInPlace(): void {
  if (statSync(path, { throwIfNoEntry: false })?.ino !== inode) {
    throw new Sqlite.SqliteError("the database file was moved or deleted", "SQLITE_CANTOPEN");
  }
}

function faultOf(error: unknown, { sql }: SqliteStatement): DatabaseFault {
  if (sql === COMMIT) return "commit_unknown";
  const isOutage =
    error instanceof Sqlite.SqliteError &&
    /^SQLITE_(BUSY|CANTOPEN|FULL|IOERR|LOCKED|NOMEM|READONLY)/.test(error.code);
  return isOutage ? "unavailable" : "refused";
}
