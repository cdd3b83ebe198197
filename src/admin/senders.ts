import { findAccount } from "../accounts/accounts.ts";
import { providersOf, SANDBOX } from "../accounts/routes.ts";
import { addSender, listSenders, removeSender, type Sender } from "../accounts/senders.ts";
import type { Channel } from "../db/tables.ts";
import { loadPausedProviders, setProviderPaused } from "../dispatch/pauses.ts";
import { rerouteQueued } from "../dispatch/reroute.ts";
import { recentCalls } from "../insight/overview.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import type { Admin, OfAccount } from "./admin.ts";

interface OfSender extends OfAccount {
  readonly address: string;
  readonly channel?: Channel;
}

export async function add(admin: Admin, input: OfSender & { providers: readonly string[] }) {
  const { db } = admin;
  const { address, channel = "sms", providers } = input;
  const configured = await admin.providers();
  for (const name of providers.filter((name) => name !== SANDBOX)) {
    const channels = configured.get(name);
    if (!channels) {
      const known = [...new Set([...configured.keys(), SANDBOX])].join(", ");
      throw new InputError(
        `No provider is named "${name}". Check --config. These exist: ${known}.`,
      );
    }
    if (!channels.includes(channel))
      throw new InputError(`The provider ${name} sends only ${channels.join(" and ")}.`);
  }
  const { id: accountId } = await findAccount(db, input.account);
  const sender = await addSender(db, { accountId, channel, address }, providers);
  return { ...senderView(sender), rerouted: await rerouteQueued(db, sender) };
}

export async function remove({ db }: Admin, { account, address, channel = "sms" }: OfSender) {
  const { id: accountId } = await findAccount(db, account);
  return senderView(await removeSender(db, { accountId, channel, address }));
}

/** The database's names count too, so that a pause needs no configuration file at hand. */
export async function listProviders(admin: Admin, _: object) {
  const [configured, senders, paused] = await Promise.all([
    admin.providers(),
    listSenders(admin.db),
    loadPausedProviders(admin.db),
  ]);
  const names = new Set([
    ...configured.keys(),
    ...senders.flatMap(({ route }) => providersOf(route)),
    ...paused,
    SANDBOX,
  ]);
  return {
    providers: [...names]
      .sort((a, b) => Number(a === SANDBOX) - Number(b === SANDBOX))
      .map((name) => ({ name, paused: paused.has(name) })),
  };
}

export async function providerHealth(admin: Admin, _: object) {
  const [{ providers }, callsOf] = await Promise.all([
    listProviders(admin, {}),
    admin.db.nowMs().then((nowMs) => recentCalls(admin.db, nowMs)),
  ]);
  const open = admin.openCircuits?.() ?? [];
  return {
    providers: providers.map((provider) => ({
      ...provider,
      circuitOpen: open.includes(provider.name),
      ...callsOf(provider.name),
    })),
  };
}

export const setPaused =
  (paused: boolean) =>
  async (admin: Admin, { name }: { name: string }) => {
    const known = (await listProviders(admin, {})).providers.map((provider) => provider.name);
    if (!known.includes(name))
      throw new NotFoundError(`No provider is named "${name}". These exist: ${known.join(", ")}.`);
    await setProviderPaused(admin.db, name, paused);
    return { name, paused };
  };

export function senderView({
  address,
  channel,
  route,
}: Pick<Sender, "address" | "channel" | "route">) {
  return { address, channel, providers: providersOf(route) };
}
