import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";

const ALL_PAUSES = { sql: "select provider from provider_pauses", prepare: true };

export async function loadPausedProviders(reader: Reader): Promise<Set<string>> {
  return new Set((await reader.run(ALL_PAUSES)).map((pause) => pause.provider as string));
}

/** A paused provider gets no new call from any node. Its messages take a backup, or wait. */
export function setProviderPaused(
  db: Database,
  provider: string,
  paused: boolean,
): Promise<unknown> {
  return db.transaction<unknown>([], (tx) =>
    paused
      ? tx.all(
          query
            .insertInto("provider_pauses")
            .values({ provider, paused_at_ms: tx.nowMs })
            .onConflict((conflict) => conflict.doNothing()),
        )
      : tx.all(query.deleteFrom("provider_pauses").where("provider", "=", provider)),
  );
}
