import { setImmediate } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { type AnyRow, SNAPSHOT_BATCH_ROWS, type Snapshot } from "../engine.ts";

export function snapshotOf(path: string): Snapshot {
  const db = new Sqlite(path, { readonly: true });
  // The first read fixes the instant.
  db.exec("begin; select 1 from marks");
  return {
    async *rowsOf(table) {
      let batch: AnyRow[] = [];
      for (const row of db.prepare<[], AnyRow>(`select * from ${table}`).iterate()) {
        if (batch.push(row) < SNAPSHOT_BATCH_ROWS) continue;
        yield batch;
        batch = [];
        await setImmediate();
      }
      if (batch.length > 0) yield batch;
    },
    close: async () => void db.close(),
  };
}
