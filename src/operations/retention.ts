import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../db/database.ts";
import { setMark } from "../db/gap.ts";
import { DAY_MS } from "../support/clock.ts";
import { STEP_ROWS, SWEEPS } from "./sweeps.ts";

/** No shorter than a key lives, since erasure finds a key through its message. */
export const MIN_RETENTION_DAYS = 90;

/** One pass over everything, in small transactions. Gives how many rows each sweep looked at. */
export async function prune(
  db: Database,
  days: number,
  isStopped: () => boolean,
): Promise<Record<string, number>> {
  const nowMs = await db.transaction([], (tx) => {
    setMark(tx, "pruned_at_ms", String(tx.nowMs));
    return tx.nowMs;
  });
  const horizon = { nowMs, cutoffMs: nowMs - days * DAY_MS };
  const counts: Record<string, number> = {};
  for (const [name, sweep] of Object.entries(SWEEPS)) {
    const steps = sweep(db, horizon);
    let startMs = performance.now();
    for await (const rows of steps) {
      counts[name] = (counts[name] ?? 0) + rows;
      if (isStopped()) return counts;
      // As long a rest as the step took, so that sending always has most of the writer.
      if (rows >= STEP_ROWS) await sleep(performance.now() - startMs);
      startMs = performance.now();
    }
  }
  return counts;
}
