import type { Account } from "../accounts/accounts.ts";
import { type Credential, listCredentials } from "../accounts/credentials.ts";
import { providersOf } from "../accounts/routes.ts";
import { listSenders, type Sender } from "../accounts/senders.ts";
import { availableMicros } from "../billing/ledger.ts";
import { formatDollars } from "../billing/money.ts";
import { limitsOf } from "../billing/plans.ts";
import type { Reader } from "../db/reader.ts";
import { type Output, table } from "./command.ts";

export function credentialText({ accessKeyId, secretAccessKey }: Credential): string {
  return `x-access-key-id: ${accessKeyId}
x-secret-access-key: ${secretAccessKey}

Keep the secret now: only its hash is stored.`;
}

export function describeSender({ address, channel, route }: Sender): Output {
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
    formatDollars(account.balance_micros),
    account.public_id,
  ]);
  return {
    json: { accounts: accounts.map(summaryOf) },
    text: table([["NAME", "PLAN", "BALANCE", "ID"], ...rows]),
  };
}

export async function describeAccount(reader: Reader, account: Account): Promise<Output> {
  const limits = limitsOf(account);
  const senders = (await listSenders(reader, account.id)).map(describeSender);
  const credentials = (await listCredentials(reader, account.id)).map((credential) => ({
    accessKeyId: credential.id,
    createdAt: new Date(credential.created_at_ms).toISOString(),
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
  };
}
