import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { UPDATE_COLUMNS, type Update } from "./updates.ts";

export type Whose = { readonly accountId: number } | { readonly recipientId: string };

/** Newest first. It seeks to `before` in an index, so no page costs more than the first. */
export async function listUpdates(reader: Reader, whose: Whose, limit: number, before?: string) {
  const all = query.selectFrom("updates").select(UPDATE_COLUMNS);
  const theirs =
    "accountId" in whose
      ? all.where("account_id", "=", whose.accountId)
      : all.where("recipient_id", "=", whose.recipientId);
  const rest = before === undefined ? theirs : theirs.where("id", "<", before);
  const rows: Update[] = await reader.all(rest.orderBy("id", "desc").limit(limit + 1));
  const updates = rows.slice(0, limit);
  return { updates, next: rows.length > limit ? updates.at(-1)?.id : undefined };
}
