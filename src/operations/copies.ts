// Backing up, restoring and moving are one row-by-row copy, so any of them may cross engines. A
// backup is a SQLite file, whatever it was taken from.
import { chmodSync, copyFileSync, existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Database, isPostgresUrl, openDatabase } from "../db/database.ts";
import { adoptLineage, findGap, type GapCause, loadMarks, type Marks, setMark } from "../db/gap.ts";
import { query } from "../db/query.ts";
import type { MarkName, NewRow, TableName } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Clock } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime } from "../support/time.ts";
import { quarantine } from "./recovery.ts";

/** Each database has its own. */
const NOT_COPIED = /^(sendonce_migrations|marks|key_index.*|sqlite_.*)$/;
/** Other tables refer to these. */
const PARENTS = ["accounts", "messaging_profiles"];
const SERIAL = [...PARENTS, "senders", "ledger"];

/** The file carries its gap with it, so that it is held even if it is just put in place by hand. */
export async function backUp(db: Database, file: string) {
  if (isPostgresUrl(file) || existsSync(file))
    throw new InputError(`${file} exists, or is no file. A backup needs a new name.`);
  const partial = `${file}.${process.pid}.partial`;
  const [marks, nowMs] = await Promise.all([loadMarks(db), db.nowMs()]);
  // A database that is still held has forgotten everything since the earlier backup.
  const backed_up_at_ms = marks.backed_up_at_ms ?? String(nowMs);
  try {
    const rows = await copyRows(db, partial, "the backup", { gap: "restored", backed_up_at_ms });
    renameSync(partial, file);
    return { file, rows, backedUpAt: isoTime(Number(backed_up_at_ms)) };
  } finally {
    for (const ending of ["", "-wal", "-shm"]) rmSync(partial + ending, { force: true });
  }
}

/** Gives the restored database, open and held. */
export async function restore(file: string, location: string, clock?: Clock) {
  // Opening a backup would migrate it, and the release that made it could then not read it.
  const folder = mkdtempSync(join(tmpdir(), "sendonce-restore-"));
  let backup: Database | undefined;
  try {
    backup = await openCopyOf(file, join(folder, "backup.db"), clock);
    const { backed_up_at_ms } = await loadMarks(backup);
    const rows = await copyRows(backup, location, "--database", {
      gap: "restored",
      backed_up_at_ms,
    });
    const db = await openDatabase(location, { create: false, clock });
    await quarantine(db);
    return { db, rows };
  } finally {
    await backup?.close();
    rmSync(folder, { recursive: true });
  }
}

async function openCopyOf(file: string, copy: string, clock: Clock | undefined): Promise<Database> {
  try {
    copyFileSync(file, copy);
    chmodSync(copy, 0o600);
    if (existsSync(`${file}-wal`)) copyFileSync(`${file}-wal`, `${copy}-wal`);
    return await openDatabase(copy, { create: false, clock });
  } catch (error) {
    throw new InputError(
      `Cannot read ${file} as a backup: ${(error as Error).message.replace(/^--database: | Check the .*/g, "")}`,
    );
  }
}

/** The source is held first and for good, so that the two can never both send what is queued. */
export async function move(db: Database, location: string) {
  const gap = await findGap(db);
  if (gap && gap !== "copying")
    throw new InputError("Sending is held on this database. See `sendonce recovery show`.");
  const accountIds = (await db.all(query.selectFrom("accounts").select("id"))).map(({ id }) => id);
  const hold = (cause: GapCause | undefined) =>
    db.transaction(accountIds, (tx) => setMark(tx, "gap", cause));
  await hold("copying");
  try {
    const rows = await copyRows(db, location, "--to", {});
    await hold("copied");
    return { rows };
  } catch (error) {
    // Only a refusal proves that nothing was copied, and only of this try.
    if (!gap && error instanceof InputError) await hold(undefined);
    throw error;
  }
}

async function copyRows(
  source: Database,
  location: string,
  label: string,
  marks: Marks,
): Promise<number> {
  const target = await openDatabase(location, { create: true, clock: source.clock }).catch(
    (error: Error) => {
      throw new InputError(`${label}: ${error.message.replace(/^--database: /, "")}`);
    },
  );
  try {
    const snapshot = await source.snapshot();
    try {
      const names = (await source.run(source.dialect.tables)).map(({ name }) => String(name));
      const tables = [...new Set([...PARENTS, ...names])].filter((name) => !NOT_COPIED.test(name));
      const { pruned_at_ms, site_url } = await loadMarks(source);
      return await target.transaction([], async (tx) => {
        await clear(tx, label);
        let count = 0;
        let writing = Promise.resolve();
        for (const table of tables) {
          for await (const rows of snapshot.rowsOf(table)) {
            await writing;
            for (const row of rows) {
              // SQLite numbers its keys, and finds them through an index that it rebuilds as they go in.
              const { id: _, ...key } = table === "idempotency_keys" ? row : {};
              tx.insert(
                table as TableName,
                (table === "idempotency_keys" ? key : row) as NewRow<TableName>,
              );
            }
            count += rows.length;
            // The next batch is read while this one is written. A failure also fails all after it.
            writing = tx.flush();
            writing.catch(() => {});
          }
        }
        for (const statement of SERIAL.flatMap((table) => tx.dialect.catchUpSerial(table)))
          await tx.run(statement);
        for (const [name, value] of Object.entries({ pruned_at_ms, site_url, ...marks }))
          setMark(tx, name as MarkName, value);
        adoptLineage(tx);
        return count;
      });
    } finally {
      await snapshot.close();
    }
  } finally {
    await target.close();
  }
}

async function clear(tx: Transaction, label: string): Promise<void> {
  for (const table of ["accounts", "admin_tokens", "plans"] as const) {
    if (await tx.first(query.selectFrom(table).selectAll().limit(1))) {
      throw new InputError(
        `${label}: it holds data already, and nothing is ever overwritten. Name a new database.`,
      );
    }
  }
  await tx.all(query.deleteFrom("secrets"));
}
