import { providersOf, SANDBOX } from "../accounts/routes.ts";
import { SENDER_ADDRESSES } from "../accounts/sender-addresses.ts";
import type { Sender } from "../accounts/senders.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { CHANNEL_OF } from "../messages/content.ts";
import type { Inbound } from "../providers/provider.ts";

/**
 * The sender that a person wrote to. When the provider names none that we know, as for a bot or a
 * number in a pool, it is the provider's first sender, provided that only one account uses it.
 */
export async function findOwner(
  reader: Reader,
  provider: string,
  { type, to }: Inbound,
): Promise<Sender | undefined> {
  const channel = CHANNEL_OF[type];
  const addresses = to.flatMap((address) => SENDER_ADDRESSES[channel].normalise(address) ?? []);
  const named = await reader.rowsBy("senders", "address", addresses);
  for (const address of addresses) {
    const sender = named.find(
      (s) => s.address === address && s.channel === channel && s.route !== SANDBOX,
    );
    if (sender) return sender;
  }
  const ofChannel = query
    .selectFrom("senders")
    .selectAll()
    .where("channel", "=", channel)
    .orderBy("id");
  const users = (await reader.all(ofChannel)).filter((s) =>
    providersOf(s.route).includes(provider),
  );
  return new Set(users.map((sender) => sender.account_id)).size === 1 ? users[0] : undefined;
}
