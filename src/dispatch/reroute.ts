import { sql } from "kysely";
import { SANDBOX } from "../accounts/routes.ts";
import type { Sender } from "../accounts/senders.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import { CHANNEL_OF, MESSAGE_TYPES } from "../messages/content.ts";

/**
 * Has a sender's queued messages follow it to its new providers, and gives how many did. None
 * moves to or from the sandbox: it would be sent for real and free, or paid for and not sent.
 */
export async function rerouteQueued(
  db: Database,
  { account_id, channel, address, route }: Omit<Sender, "id" | "profile_id">,
): Promise<number> {
  if (route === SANDBOX) return 0;
  const types = MESSAGE_TYPES.filter((type) => CHANNEL_OF[type] === channel);
  const moved = await db.transaction([account_id], (tx) =>
    tx.all(
      query
        .updateTable("messages")
        .set({ route })
        .where("status", "=", sql.lit("queued"))
        .where("route", "not in", [route, SANDBOX])
        .where("account_id", "=", account_id)
        .where("sender", "=", address)
        .where("type", "in", types)
        .returning("units"),
    ),
  );
  return moved.length;
}
