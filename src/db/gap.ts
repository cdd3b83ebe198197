// A database that may have forgotten sends is said to have a gap. Until the operator acknowledges
// it, nothing is accepted and nothing is dispatched.
import { type RawBuilder, sql } from "kysely";
import type { Dialect } from "./engine.ts";
import { query } from "./query.ts";
import type { Reader } from "./reader.ts";
import type { MarkName } from "./tables.ts";
import type { Transaction } from "./transaction.ts";

/** `copying` and `copied`: another database may send this one's queue. */
export type GapCause = "restored" | "new_timeline" | "copying" | "copied";

export const isMovingAway = (cause: GapCause | undefined) =>
  cause === "copying" || cause === "copied";

export type Marks = Partial<Record<MarkName, string>>;

/**
 * Selects `cause`. Data that was loaded from a dump has a new identity, and a promoted replica or a
 * point-in-time recovery starts a new timeline.
 */
export function gapSql({ lineage }: Pick<Dialect, "lineage">): string {
  const mark = (name: MarkName) => `(select value from marks where name = '${name}')`;
  if (!lineage) return `select ${mark("gap")} as cause`;
  return `select coalesce(${mark("gap")}, case
    when ${mark("identity")} <> ${lineage.identity} then 'restored'
    when ${mark("timeline")} <> ${lineage.timeline} and ${mark("synchronous")} is null then 'new_timeline'
    end) as cause`;
}

export async function findGap(reader: Reader): Promise<GapCause | undefined> {
  const [row] = await reader.run(reader.dialect.gap);
  return (row?.cause ?? undefined) as GapCause | undefined;
}

export async function loadMarks(reader: Reader): Promise<Marks> {
  const rows = await reader.all(query.selectFrom("marks").selectAll());
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** Undefined removes it. */
export function setMark(
  tx: Transaction,
  name: MarkName,
  value: string | RawBuilder<string> | undefined,
): void {
  tx.execute(
    value === undefined
      ? query.deleteFrom("marks").where("name", "=", name)
      : query
          .insertInto("marks")
          .values({ name, value })
          .onConflict((conflict) => conflict.column("name").doUpdateSet({ value })),
  );
}

/** Takes the server's present history for this database's own. */
export function adoptLineage(tx: Transaction): void {
  const { lineage } = tx.dialect;
  if (!lineage) return;
  for (const name of ["identity", "timeline"] as const)
    setMark(tx, name, sql.raw<string>(lineage[name]));
}
