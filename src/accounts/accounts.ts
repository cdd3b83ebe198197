import { credit } from "../billing/ledger.ts";
import { type Limits, PLANS } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { PlanName, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { newId } from "../support/ids.ts";
import { InputError } from "../support/input-error.ts";
import { type Credential, issueCredential } from "./credentials.ts";
import { changedInboxSettings, type InboxSettings } from "./inbox-settings.ts";

export type Account = Row<"accounts">;

export interface NewAccount {
  readonly account: Account;
  readonly credential: Credential;
}

export async function createAccount(db: Database, name: string, plan: PlanName) {
  const created = await db.transaction([], (tx) => openAccount(tx, name, plan));
  if (!created) throw new InputError(`An account named "${tidy(name)}" already exists.`);
  return created;
}

/** Gives nothing when the name is taken. */
export async function openAccount(
  tx: Transaction,
  typedName: string,
  plan: PlanName,
): Promise<NewAccount | undefined> {
  const name = tidy(typedName);
  if (!/^[^\p{C}]{1,64}$/u.test(name)) {
    throw new InputError("An account's name has 1 to 64 characters, all of them visible.");
  }
  const account = await tx.createAccount({
    public_id: newId("org", tx.nowMs),
    name,
    plan,
    limits: "{}",
    balance_micros: 0,
    reserved_micros: 0,
    rate_millitokens: 0,
    rate_refilled_at_ms: 0,
    requires_key: 0,
    repeat_window_ms: 0,
    inbox_settings: "{}",
    paused_at_ms: null,
    last_opt_out_at_ms: 0,
    created_at_ms: tx.nowMs,
  });
  if (!account) return undefined;
  const { welcomeMicros } = PLANS[plan];
  if (welcomeMicros > 0) credit(tx, account.id, "welcome", welcomeMicros);
  return { account, credential: issueCredential(tx, account.id).credential };
}

export async function findAccount(reader: Reader, nameOrId: string): Promise<Account> {
  const [byId] = await reader.rowsBy("accounts", "public_id", [tidy(nameOrId)]);
  const account = byId ?? (await reader.rowsBy("accounts", "name", [tidy(nameOrId)]))[0];
  if (account) return account;
  throw new InputError(`No account is named "${nameOrId}". \`sendonce account list\` shows them.`);
}

export function listAccounts(reader: Reader): Promise<Account[]> {
  return reader.all(query.selectFrom("accounts").selectAll().orderBy("name"));
}

/** A limit left undefined stays as it is, and `"plan"` goes back to the plan's. */
export type LimitChanges = { readonly [Name in keyof Limits]?: Limits[Name] | "plan" };

export interface AccountChanges {
  readonly plan?: PlanName;
  readonly limits?: LimitChanges;
  readonly requiresKey?: boolean;
  /** Zero turns the repeat guard off. */
  readonly repeatWindowMs?: number;
  /** A paused account's sends are accepted, and wait in the queue. */
  readonly paused?: boolean;
  readonly inbox?: Partial<InboxSettings>;
}

export function changeAccount(db: Database, id: number, changes: AccountChanges): Promise<Account> {
  return db.transaction([id], (tx) => {
    const account = tx.account(id);
    const limits: Record<string, unknown> = JSON.parse(account.limits);
    for (const [name, value] of Object.entries(changes.limits ?? {})) {
      if (value === "plan") delete limits[name];
      else if (value !== undefined) limits[name] = value;
    }
    const paused = changes.paused ?? account.paused_at_ms !== null;
    tx.updateAccount({
      id,
      plan: changes.plan ?? account.plan,
      limits: JSON.stringify(limits),
      requires_key: (changes.requiresKey ?? account.requires_key) ? 1 : 0,
      repeat_window_ms: changes.repeatWindowMs ?? account.repeat_window_ms,
      inbox_settings: changedInboxSettings(account, changes.inbox),
      paused_at_ms: paused ? (account.paused_at_ms ?? tx.nowMs) : null,
    });
    return account;
  });
}

function tidy(name: string): string {
  return name.trim().normalize();
}
