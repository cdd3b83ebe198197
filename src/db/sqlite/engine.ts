import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../support/input-error.ts";
import type { Engine } from "../engine.ts";
import { sqliteDialect } from "./dialect.ts";
import { COMMIT } from "./protocol.ts";
import { SqliteThread } from "./thread.ts";

/** A second reader starts when the first is busy, so one long search holds up no look-up. */
const MAX_READERS = 2;
const COMMITS_PER_CHECKPOINT = 25;

export function openSqlite(location: string, create: boolean): Engine {
  const path = prepareFile(location, create);
  let writer: SqliteThread | undefined;
  let readers: SqliteThread[] = [];
  let commitsUntilCheckpoint = COMMITS_PER_CHECKPOINT;
  let mustEmptyLog = false;

  function leastBusyReader(): SqliteThread {
    readers = readers.filter((reader) => reader.alive).sort((a, b) => a.load - b.load);
    const [best] = readers;
    if (best && (best.load === 0 || readers.length === MAX_READERS)) return best;
    const added = new SqliteThread({ path, role: "reader" });
    readers.push(added);
    return added;
  }

  // The writer would copy the whole log into the file at once, and keep every send waiting. This
  // leaves it only the last few commits. Should it fail, the writer still does it all.
  async function checkpointAhead(): Promise<void> {
    await leastBusyReader()
      .request([{ sql: "pragma wal_checkpoint(passive)" }])
      .catch(() => {});
    commitsUntilCheckpoint = COMMITS_PER_CHECKPOINT;
  }

  return {
    dialect: sqliteDialect,

    read: async (statement) => (await leastBusyReader().request([statement]))[0] ?? [],

    async writer() {
      if (!writer?.alive) writer = new SqliteThread({ path, role: "writer" });
      const thread = writer;
      // A long read stands in its way, so it is tried again until it works.
      async function emptyLog(): Promise<void> {
        const rows = await thread
          .request([{ sql: "pragma wal_checkpoint(truncate)" }])
          .catch(() => []);
        mustEmptyLog = rows[0]?.[0]?.busy !== 0;
      }
      return {
        emptyLog,
        run: (statements) => thread.request(statements),
        async commit(statements) {
          await thread.request([...statements, { sql: COMMIT }]);
          if (--commitsUntilCheckpoint !== 0) return;
          if (mustEmptyLog) await emptyLog();
          void checkpointAhead();
        },
        async abandon() {
          await thread.request("abandon").catch(() => {});
        },
      };
    },

    snapshot: async () => (await import("./snapshot.ts")).snapshotOf(path),

    collect: () => writer?.collect(),

    async close() {
      // The writer goes last, so that it folds the write-ahead log into the file.
      await Promise.all(readers.map((reader) => reader.close()));
      await writer?.close();
    },
  };
}

function prepareFile(location: string, create: boolean): string {
  if (location === "" || location === ":memory:" || location.includes("://")) {
    throw new InputError("--database: give a file path or a postgres:// URL.");
  }
  const path = resolve(location);
  if (existsSync(path)) return path;
  if (!create) {
    throw new InputError(
      `--database: ${path} does not exist. Check the path, or start with \`sendonce serve\` or \`sendonce account create\`.`,
    );
  }
  try {
    // It will hold customers' numbers and texts. SQLite gives its side files the same mode.
    writeFileSync(path, "", { flag: "a", mode: 0o600 });
  } catch (error) {
    throw new InputError(`--database: cannot create the file: ${(error as Error).message}`);
  }
  return path;
}
