import { Readable } from "node:stream";
import { sql } from "kysely";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { INVARIANTS, type Invariant } from "./invariants.ts";

const MAX_EXAMPLES = 10;

export interface Check {
  readonly name: string;
  readonly holds: string;
  readonly violations: number;
  readonly examples: readonly string[];
}

export interface Audit {
  readonly ok: boolean;
  readonly checks: readonly Check[];
  /** How many messages are in each status. */
  readonly messages: Readonly<Record<string, number>>;
}

/**
 * Checks the promise against the stored rows alone. Each check holds a reader for long, so more
 * `atOnce` than there are readers to spare would keep look-ups and the dispatcher waiting.
 */
export async function audit(reader: Reader, atOnce = 1): Promise<Audit> {
  const { name } = reader.dialect;
  const invariants = INVARIANTS.filter(({ onlyOn = name }) => onlyOn === name);
  const checks: Check[] = await Readable.from(invariants)
    .map((invariant) => check(reader, invariant), {
      concurrency: atOnce,
      highWaterMark: invariants.length,
    })
    .toArray();
  const counts = await reader.all(
    query
      .selectFrom("messages")
      .select((row) => ["status", row.fn.countAll<number>().as("count")])
      .groupBy("status")
      .orderBy("status"),
  );
  return {
    ok: checks.every(({ violations }) => violations === 0),
    checks,
    messages: Object.fromEntries(counts.map(({ status, count }) => [status, count])),
  };
}

async function check(reader: Reader, { name, holds, violations }: Invariant): Promise<Check> {
  const found = await reader.all(sql<{ id: string; total: number }>`
    select id, count(*) over () as total from (${violations}) violations
    order by id limit ${MAX_EXAMPLES}`);
  return { name, holds, violations: found[0]?.total ?? 0, examples: found.map(({ id }) => id) };
}
