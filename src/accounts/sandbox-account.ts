import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import { openAccount } from "./accounts.ts";
import type { Credential } from "./credentials.ts";
import { SANDBOX } from "./routes.ts";
import { CHANNELS } from "./sender-addresses.ts";
import { SANDBOX_ADDRESSES } from "./senders.ts";

/** Gives an empty database its first account. Of nodes that start together, one gets the secret. */
export async function createSandboxAccount(db: Database): Promise<Credential | undefined> {
  if (await db.first(query.selectFrom("accounts").select("id").limit(1))) return undefined;
  return db.transaction([], async (tx) => {
    const created = await openAccount(tx, SANDBOX, "self-hosted");
    if (!created) return undefined;
    for (const channel of CHANNELS) {
      const address = SANDBOX_ADDRESSES[channel];
      const account_id = created.account.id;
      tx.insert("senders", { account_id, channel, address, route: SANDBOX, profile_id: null });
    }
    return created.credential;
  });
}
