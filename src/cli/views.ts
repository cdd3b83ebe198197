import type { Account } from "../accounts/accounts.ts";
import { type Credential, listCredentials } from "../accounts/credentials.ts";
import { providersOf } from "../accounts/routes.ts";
import { listSenders, type Sender } from "../accounts/senders.ts";
import { availableMicros } from "../billing/ledger.ts";
import { formatDollars } from "../billing/money.ts";
import { limitsOf } from "../billing/plans.ts";
import type { Reader } from "../db/reader.ts";
import { isoTime } from "../support/time.ts";
import { type Output, table } from "./command.ts";

export function credentialText({ accessKeyId, secretAccessKey }: Credential): string {
  return `x-access-key-id: ${accessKeyId}
x-secret-access-key: ${secretAccessKey}

Keep the secret now: only its hash is stored.`;
}

export function describeSender({
  address,
  channel,
  route,
}: Pick<Sender, "address" | "channel" | "route">): Output {
  const providers = providersOf(route);
  return {
    json: { address, channel, providers },
    text: `${address} on ${channel}, through ${providers.join(", then ")}`,
  };
}

export function describeAccounts(accounts: readonly Account[]): Output {
  const rows = accounts.map((account) => [
    account.name,
    account.plan,
    account.paused_at_ms === null ? "on" : "PAUSED",
    formatDollars(account.balance_micros),
    account.public_id,
  ]);
  return {
    json: { accounts: accounts.map(summaryOf) },
    text: table([["NAME", "PLAN", "SENDING", "BALANCE", "ID"], ...rows]),
  };
}

export async function describeAccount(reader: Reader, account: Account): Promise<Output> {
  const limits = limitsOf(account);
  const senders = (await listSenders(reader, account.id)).map(describeSender);
  const credentials = (await listCredentials(reader, account.id)).map((credential) => ({
    accessKeyId: credential.id,
    createdAt: isoTime(credential.created_at_ms),
  }));
  const limit = (amount: number | null, unit: string) =>
    amount === null ? "no limit" : `${amount} ${unit}`;
  return {
    json: { ...summaryOf(account), limits, senders: senders.map(({ json }) => json), credentials },
    text: table([
      ["Account", `${account.name} (${account.public_id})`],
      ["Plan", account.plan],
      ["Balance", formatDollars(account.balance_micros)],
      ["Reserved", formatDollars(account.reserved_micros)],
      ["Available", formatDollars(availableMicros(account))],
      ["Rate", limit(limits.requestsPerSecond, `sends a second, ${limits.burst} at once`)],
      ["SMS quota", limit(limits.smsSegments, "segments a month to each country")],
      ["MMS quota", limit(limits.mmsMessages, "messages a month to each country")],
      ["Login codes", limit(limits.codesPerAccount, "unentered an hour on each channel")],
      ["", limit(limits.codesPerPrefix, "unentered an hour to each block of 1,000 numbers")],
      ["Keys", account.requires_key ? "required" : "optional"],
      ["Repeat guard", account.repeat_window_ms ? `${account.repeat_window_ms / 1000} s` : "off"],
      [
        "Sending",
        account.paused_at_ms === null ? "on" : `PAUSED since ${isoTime(account.paused_at_ms)}`,
      ],
      ...senders.map(({ text }) => ["Sender", text]),
      ...credentials.map((c) => ["Credential", `${c.accessKeyId}, created ${c.createdAt}`]),
    ]),
  };
}

function summaryOf(account: Account) {
  return {
    id: account.public_id,
    name: account.name,
    plan: account.plan,
    balanceMicros: account.balance_micros,
    reservedMicros: account.reserved_micros,
    availableMicros: availableMicros(account),
    requiresKey: account.requires_key === 1,
    repeatWindowMs: account.repeat_window_ms,
    paused: account.paused_at_ms !== null,
  };
}
