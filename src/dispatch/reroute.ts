import { sql } from "kysely";
import { SANDBOX } from "../accounts/routes.ts";
import type { Sender } from "../accounts/senders.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import { CHANNEL_OF, MESSAGE_TYPES } from "../messages/content.ts";

/**
 * Has a sender's unsettled messages follow it to its new providers, and gives how many queued ones
 * did. None moves to or from the sandbox: it would be sent for real and free, or paid for and not sent.
 */
export async function rerouteQueued(
  db: Database,
  { account_id, channel, address, route }: Omit<Sender, "id" | "profile_id">,
): Promise<number> {
  if (route === SANDBOX) return 0;
  const types = MESSAGE_TYPES.filter((type) => CHANNEL_OF[type] === channel);
  const move = query
    .updateTable("messages")
    .set({ route, claim_token: null })
    .where("route", "not in", [route, SANDBOX])
    // The sum keeps the planner on the small indexes, and off the account's whole history.
    .where(sql`account_id + 0`, "=", account_id)
    .where("sender", "=", address)
    .where("type", "in", types);
  const beingSent = query
    .selectFrom("attempts")
    .select("message_id")
    .where("outcome", "=", sql.lit("open"));
  const [queued] = await db.transaction([account_id], (tx) =>
    Promise.all([
      tx.all(move.where("status", "=", sql.lit("queued")).returning("units")),
      // These may yet be retried, or resent by the operator.
      tx.all(move.where("id", "in", beingSent)),
      tx.all(move.where("status", "=", sql.lit("unknown"))),
    ]),
  );
  return queued.length;
}
