import { createAccount, findAccount, listAccounts } from "../accounts/accounts.ts";
import { type AccountChanges, changeAccount } from "../accounts/changes.ts";
import { listCredentials } from "../accounts/credentials.ts";
import { type InboxSettings, inboxSettingsOf } from "../accounts/inbox-settings.ts";
import { defaultSender, listSenders } from "../accounts/senders.ts";
import { creditsOf } from "../billing/credits.ts";
import { availableMicros } from "../billing/ledger.ts";
import { termsOf } from "../billing/plans.ts";
import { isWholeIn } from "../billing/terms.ts";
import type { Account } from "../db/tables.ts";
import { TEMPLATE_LANGUAGE, TEMPLATE_NAME } from "../messages/content.ts";
import { DAY_MS } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime, timeOrNull } from "../support/time.ts";
import type { Admin, OfAccount } from "./admin.ts";
import { credentialView } from "./credentials.ts";
import { senderView } from "./senders.ts";

export async function create(
  { db }: Admin,
  { name, plan = "self-hosted" }: { name: string; plan?: string },
) {
  const { account, credential } = await createAccount(db, name, plan);
  return { id: account.public_id, name: account.name, plan, ...credential };
}

export async function list({ db }: Admin, _: object) {
  return { accounts: (await listAccounts(db)).map(summaryOf) };
}

export async function show({ db }: Admin, input: OfAccount) {
  const account = await findAccount(db, input.account);
  const [senders, credentials] = await Promise.all([
    listSenders(db, account.id),
    listCredentials(db, account.id, await db.nowMs()),
  ]);
  return {
    ...summaryOf(account),
    terms: termsOf(account),
    ownTerms: Object.keys(JSON.parse(account.own_terms)),
    senders: senders.map(senderView),
    credentials: credentials.map(credentialView),
  };
}

export async function set(
  admin: Admin,
  { account, ...changes }: OfAccount & Omit<AccountChanges, "paused" | "inbox">,
) {
  assertSomeChange({ ...changes, terms: Object.keys(changes.terms ?? {})[0] }, "account set");
  assertWindow("repeatWindowMs", changes.repeatWindowMs);
  await changeAccount(admin.db, (await findAccount(admin.db, account)).id, changes);
  return show(admin, { account });
}

export const setPaused =
  (paused: boolean) =>
  async ({ db }: Admin, { account }: OfAccount) => {
    const { name } = await changeAccount(db, (await findAccount(db, account)).id, { paused });
    return { name, paused };
  };

export async function showInbox({ db }: Admin, input: OfAccount) {
  const account = await findAccount(db, input.account);
  const all = await listSenders(db, account.id);
  const senders = (["email", "sms", "whatsapp"] as const).flatMap(
    (channel) => defaultSender(all, channel) ?? [],
  );
  return {
    ...inboxSettingsOf(account),
    credits: creditsOf(account).balance,
    senders: senders.map(senderView),
  };
}

export async function setInbox(
  admin: Admin,
  { account, ...given }: OfAccount & Partial<InboxSettings>,
) {
  assertSomeChange(given, "inbox set");
  const inbox = { ...given, businessName: given.businessName?.trim().normalize() };
  for (const [name, pattern, expected] of [
    ["businessName", /^\P{Cc}{1,64}$/u, "1 to 64 characters on one line"],
    ["whatsappTemplate", TEMPLATE_NAME, "letters, digits and underscores"],
    ["whatsappLanguage", TEMPLATE_LANGUAGE, "a code like en or pt_BR"],
  ] as const) {
    const value = inbox[name];
    if (value !== undefined && !pattern.test(value))
      throw new InputError(`${name} must be ${expected}.`);
  }
  assertWindow("nudgeDelayMs", inbox.nudgeDelayMs);
  await changeAccount(admin.db, (await findAccount(admin.db, account)).id, { inbox });
  return showInbox(admin, { account });
}

function assertSomeChange(changes: object, command: string): void {
  if (Object.values(changes).some((value) => value !== undefined)) return;
  throw new InputError(`Nothing to change. \`sendonce ${command} --help\` lists the options.`);
}

function assertWindow(name: string, ms: number | undefined): void {
  if (ms !== undefined && !isWholeIn(ms, 0, 90 * DAY_MS))
    throw new InputError(`${name} must be from 0 to 90 days.`);
}

function summaryOf(account: Account) {
  return {
    id: account.public_id,
    name: account.name,
    plan: account.plan,
    balanceMicros: account.balance_micros,
    reservedMicros: account.reserved_micros,
    availableMicros: availableMicros(account),
    usageMicros: account.usage_micros,
    periodEndsAt: isoTime(account.period_ends_at_ms),
    termEndsAt: timeOrNull(account.term_ends_at_ms),
    paid: account.paid === 1,
    restrictedContent: account.restricted_content === 1,
    requiresKey: account.requires_key === 1,
    repeatWindowMs: account.repeat_window_ms,
    unsentMessages: account.unsent_messages,
    paused: account.paused_at_ms !== null,
  };
}
