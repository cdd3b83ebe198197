import { watchingBalance } from "../billing/low-balance.ts";
import { chargeRcsSetup } from "../billing/payments.ts";
import { termsOf } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Channel, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { domainOf } from "../recipients/email.ts";
import { groupBy } from "../support/collections.ts";
import { InputError } from "../support/input-error.ts";
import { loadProfiles, type Profile } from "./profiles.ts";
import { routeOf, SANDBOX } from "./routes.ts";
import { SENDER_ADDRESSES } from "./sender-addresses.ts";

export type Sender = Row<"senders">;

/** How an account may send from an address. */
export interface Origin {
  readonly route: string;
  readonly profile?: Profile;
}

export const SANDBOX_NUMBER = "+15551234567";

/** Any account may send from these, to the sandbox. */
export const SANDBOX_ADDRESSES: Readonly<Record<Channel, string>> = {
  sms: SANDBOX_NUMBER,
  rcs: "sandbox_agent",
  whatsapp: SANDBOX_NUMBER,
  email: "sandbox@sendonce.invalid",
  telegram: "sandbox_bot",
};

interface SenderName {
  readonly accountId: number;
  readonly channel: Channel;
  readonly address: string;
}

/** Adds the sender, or gives an existing one new providers. */
export async function addSender(
  db: Database,
  name: SenderName,
  providers: readonly string[],
): Promise<Omit<Sender, "id" | "profile_id">> {
  const { accountId, channel } = name;
  const address = parseAddress(name);
  const route = routeOf(providers);
  if (new Set(providers).size < providers.length) {
    throw new InputError("A provider is named twice. A backup must be another provider.");
  }
  if (providers.includes(SANDBOX) && route !== SANDBOX) {
    throw new InputError("The sandbox sends nothing, so it cannot be a backup or have one.");
  }
  if (address === SANDBOX_ADDRESSES[channel] && route !== SANDBOX) {
    throw new InputError(`${address} is the shared sandbox address. Use one of your own.`);
  }

  const sender = { account_id: accountId, channel, address, route };
  return watchingBalance(db, accountId, async (tx) => {
    const isRival = (other: Sender) =>
      other.channel === channel && other.account_id !== accountId && other.route !== SANDBOX;
    if (route !== SANDBOX && (await tx.rowsBy("senders", "address", [address])).some(isRival)) {
      throw new InputError(`${address} already belongs to another account on ${channel}.`);
    }
    if (route !== SANDBOX && channel === "email") await assertDomainAllowed(tx, accountId, address);
    if (route !== SANDBOX && channel === "rcs") chargeRcsSetup(tx, accountId);
    await tx.all(
      query
        .insertInto("senders")
        .values(sender)
        .onConflict((conflict) =>
          conflict.columns(["address", "channel", "account_id"]).doUpdateSet({ route }),
        ),
    );
    return sender;
  });
}

async function assertDomainAllowed(
  tx: Transaction,
  accountId: number,
  address: string,
): Promise<void> {
  const limit = termsOf(tx.account(accountId)).emailDomains;
  const real = (await listSenders(tx, accountId)).filter(
    ({ channel, route }) => channel === "email" && route !== SANDBOX,
  );
  const domains = new Set(real.map((sender) => domainOf(sender.address)));
  if (limit === null || domains.size < limit || domains.has(domainOf(address))) return;
  throw new InputError(
    `This account's plan allows no further sending domain. It has: ${[...domains].join(", ") || "none"}.`,
  );
}

/** Messages that were already accepted still go out. */
export async function removeSender(db: Database, name: SenderName): Promise<Sender> {
  const address = parseAddress(name);
  const removed = await db.transaction([name.accountId], async (tx) => {
    const sender = await tx.first(
      query
        .deleteFrom("senders")
        .where("account_id", "=", name.accountId)
        .where("channel", "=", name.channel)
        .where("address", "=", address)
        .returningAll(),
    );
    if (!sender || sender.route === SANDBOX) return sender;
    const { channel, account_id, route } = sender;
    await tx.all(
      query
        .insertInto("former_senders")
        .values({ address, channel, account_id, route })
        .onConflict((conflict) =>
          conflict.columns(["address", "channel"]).doUpdateSet({ account_id, route }),
        ),
    );
    return sender;
  });
  if (removed) return removed;
  throw new InputError(`The account has no ${name.channel} sender ${address}. Check --channel.`);
}

export function listSenders(reader: Reader, accountId?: number): Promise<Sender[]> {
  const all = query.selectFrom("senders").selectAll().orderBy("id");
  return reader.all(accountId === undefined ? all : all.where("account_id", "=", accountId));
}

/** Gives the origin of each of these addresses, or nothing if the account may not send from it. */
export async function loadOrigins(reader: Reader, addresses: readonly string[]) {
  const senders = await reader.rowsBy("senders", "address", addresses);
  const profileIds = senders.map((sender) => sender.profile_id);
  const profiles = await loadProfiles(reader, profileIds);
  const byAddress = groupBy(
    senders.map((sender) => ({ ...sender, profile: profiles.get(sender.profile_id) })),
    (sender) => sender.address,
  );
  return (accountId: number, channel: Channel, address: string): Origin | undefined =>
    byAddress.get(address)?.find((s) => s.account_id === accountId && s.channel === channel) ??
    (address === SANDBOX_ADDRESSES[channel] ? { route: SANDBOX } : undefined);
}

/** What sends when the caller names nothing: the first sender, real ones before sandbox ones. */
export function defaultSender(senders: readonly Sender[], channel: Channel): Sender | undefined {
  const ofChannel = senders.filter((s) => s.channel === channel).sort((a, b) => a.id - b.id);
  return ofChannel.find((sender) => sender.route !== SANDBOX) ?? ofChannel[0];
}

function parseAddress({ channel, address }: SenderName): string {
  const { normalise, expected } = SENDER_ADDRESSES[channel];
  const normalised = normalise(address);
  if (normalised) return normalised;
  throw new InputError(`"${address}" cannot send on ${channel}. It must be ${expected}.`);
}
