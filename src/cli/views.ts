import type { Credential } from "../accounts/credentials.ts";
import type { OutputOf } from "../admin/actions.ts";
import { formatDollars } from "../billing/money.ts";
import { TERM_NAMES } from "../billing/terms.ts";
import { table } from "./command.ts";
import { formatTerm, labelOf } from "./terms.ts";

export function credentialText({ accessKeyId, secretAccessKey }: Credential): string {
  return `x-access-key-id: ${accessKeyId}
x-secret-access-key: ${secretAccessKey}

Keep the secret now: only its hash is stored.`;
}

export function senderText({ address, channel, providers }: OutputOf<"sender remove">): string {
  return `${address} on ${channel}, through ${providers.join(", then ")}`;
}

export function accountText(account: OutputOf<"account show">): string {
  const { terms } = account;
  const limit = (amount: number | null, unit: string) =>
    amount === null ? "no limit" : `${amount} ${unit}`;
  const own = TERM_NAMES.filter((name) => account.ownTerms.includes(name));
  const plan = [
    account.plan,
    account.paid && "paid",
    account.restrictedContent && "restricted content",
    account.termEndsAt && `term until ${account.termEndsAt}`,
  ];
  return table([
    ["Account", `${account.name} (${account.id})`],
    ["Plan", plan.filter(Boolean).join(", ")],
    ...own.map((name) => ["Own term", `${labelOf(name)}=${formatTerm(name, terms[name])}`]),
    ["Balance", formatDollars(account.balanceMicros)],
    ["Reserved", formatDollars(account.reservedMicros)],
    ["Available", formatDollars(account.availableMicros)],
    [
      "Usage",
      `${formatDollars(account.usageMicros)} in the period that ends ${account.periodEndsAt}`,
    ],
    ["Rate", limit(terms.requestsPerSecond, `sends a second, ${terms.burst} at once`)],
    ["SMS quota", limit(terms.smsSegments, "segments a month to each country")],
    ["MMS quota", limit(terms.mmsMessages, "messages a month to each country")],
    ["Keys", account.requiresKey ? "required" : "optional"],
    ["Repeat guard", account.repeatWindowMs ? `${account.repeatWindowMs / 1000} s` : "off"],
    ["Sending", account.paused ? "PAUSED" : "on"],
    ...account.senders.map((sender) => ["Sender", senderText(sender)]),
    ...account.credentials.map(({ accessKeyId, name, permissions, endsAt }) => [
      "Credential",
      `${accessKeyId} "${name}": ${permissions?.join(", ") ?? "every permission"}${endsAt ? `; works until ${endsAt}` : ""}`,
    ]),
  ]);
}

export function statementText({ account, statements }: OutputOf<"account statement">): string {
  return statements
    .map(({ period, plan, closed, startsAt, endsAt, openingMicros, lines, closingMicros }) => {
      const rows = table([
        ["Opening balance", "", formatDollars(openingMicros)],
        ...lines.map(({ line, quantity, micros }) => [
          line,
          String(quantity),
          formatDollars(micros),
        ]),
        [closed ? "Closing balance" : "Balance so far", "", formatDollars(closingMicros)],
      ]);
      return `${account}, period ${period} on ${plan}: ${startsAt} to ${endsAt}\n${rows}`;
    })
    .join("\n\n");
}
