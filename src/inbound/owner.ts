import { providersOf, SANDBOX } from "../accounts/routes.ts";
import { SENDER_ADDRESSES } from "../accounts/sender-addresses.ts";
import type { Sender } from "../accounts/senders.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { CHANNEL_OF } from "../messages/content.ts";
import type { Inbound } from "../providers/provider.ts";
import { domainOf } from "../recipients/email.ts";
import { groupBy } from "../support/collections.ts";

export interface Owner extends Omit<Sender, "id"> {
  /** The address that the person wrote to. */
  readonly writtenTo: string;
  /** The account no longer sends from it. */
  readonly isFormer?: boolean;
}

/** The senders that a person wrote to, one for each account. */
export async function findOwners(reader: Reader, provider: string, { type, to }: Inbound) {
  const channel = CHANNEL_OF[type];
  const addresses = to.flatMap((address) => SENDER_ADDRESSES[channel].normalise(address) ?? []);
  const [current, former] = await Promise.all([
    reader.rowsBy("senders", "address", addresses),
    reader.rowsBy("former_senders", "address", addresses),
  ]);
  const known = [...current, ...former.map((s) => ({ ...s, profile_id: null, isFormer: true }))];
  const named = addresses.flatMap((address): Owner | [] => {
    const sender = known.find(
      (s) => s.address === address && s.channel === channel && s.route !== SANDBOX,
    );
    // A text names its number first, and then the pool that the number is in.
    const writtenTo = channel === "email" ? address : (addresses[0] ?? address);
    return sender ? { ...sender, writtenTo } : [];
  });
  // A pool's account comes before the number's former one. Only mail can be meant for several.
  const likeliest = named.find((owner) => !owner.isFormer) ?? named[0];
  if (likeliest) {
    if (channel !== "email") return [likeliest];
    return [...groupBy(named, (owner) => owner.account_id).values()].map(([first]) => first);
  }

  // A bot's update names nobody, and mail may go to any mailbox of a sender's domain.
  const ofChannel = query.selectFrom("senders").selectAll().where("channel", "=", channel);
  const candidates = (await reader.all(ofChannel.orderBy("id"))).flatMap((sender): Owner | [] => {
    const isOnDomain = (address: string) =>
      channel === "email" && domainOf(address) === domainOf(sender.address);
    const writtenTo = to.length === 0 ? sender.address : addresses.find(isOnDomain);
    return writtenTo && providersOf(sender.route).includes(provider)
      ? { ...sender, writtenTo }
      : [];
  });
  const isCertain = new Set(candidates.map((owner) => owner.account_id)).size === 1;
  return isCertain ? candidates.slice(0, 1) : [];
}
