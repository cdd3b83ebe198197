import { monthsAfter } from "../billing/calendar.ts";
import { post } from "../billing/ledger.ts";
import { startPlan } from "../billing/periods.ts";
import { findPlan } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Account } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { newId } from "../support/ids.ts";
import { InputError, NotFoundError, TakenError } from "../support/input-error.ts";
import { type Credential, issueCredential } from "./credentials.ts";

interface NewAccount {
  readonly account: Account;
  readonly credential: Credential;
}

const ACCOUNTS = query
  .selectFrom("accounts")
  .leftJoin("plans", "plans.name", "accounts.plan")
  .selectAll("accounts")
  .select("plans.terms as plan_terms");

export async function createAccount(db: Database, name: string, plan: string) {
  const created = await db.transaction([], (tx) => openAccount(tx, name, plan));
  if (!created) throw new TakenError(`An account named "${tidy(name)}" already exists.`);
  return created;
}

/** Gives nothing when the name is taken. */
export async function openAccount(
  tx: Transaction,
  typedName: string,
  plan: string,
): Promise<NewAccount | undefined> {
  const name = tidy(typedName);
  // Commands take a name or an id, so a name must not pass for someone's id.
  if (!/^(?!org_)[^\p{C}]{1,64}$/u.test(name)) {
    throw new InputError(
      "An account's name has 1 to 64 characters, all of them visible, and does not start with org_.",
    );
  }
  const terms = await findPlan(tx, plan);
  const account = await tx.createAccount(
    {
      public_id: newId("org", tx.nowMs),
      name,
      plan,
      own_terms: "{}",
      paid: 0,
      restricted_content: 0,
      rcs_setup_paid: 0,
      term_ends_at_ms: null,
      billing_anchor_ms: tx.nowMs,
      period: 1,
      period_starts_at_ms: tx.nowMs,
      period_ends_at_ms: monthsAfter(tx.nowMs, 1),
      usage_micros: 0,
      balance_micros: 0,
      reserved_micros: 0,
      rate_millitokens: 0,
      rate_refilled_at_ms: 0,
      requires_key: 0,
      repeat_window_ms: 0,
      inbox_settings: "{}",
      paused_at_ms: null,
      last_opt_out_at_ms: 0,
      unsent_messages: 0,
      created_at_ms: tx.nowMs,
    },
    JSON.stringify(terms),
  );
  if (!account) return undefined;
  startPlan(tx, account.id);
  if (terms.welcomeMicros > 0)
    post(tx, account.id, { kind: "welcome", line: "welcome", balanceMicros: terms.welcomeMicros });
  return { account, credential: issueCredential(tx, account.id).credential };
}

export async function findAccount(reader: Reader, nameOrId: string): Promise<Account> {
  const typed = tidy(nameOrId);
  const account = await reader.first(
    ACCOUNTS.where(typed.startsWith("org_") ? "public_id" : "accounts.name", "=", typed),
  );
  if (account) return account;
  throw new NotFoundError(
    `No account is named "${nameOrId}". \`sendonce account list\` shows them.`,
  );
}

export async function accountById(reader: Reader, id: number): Promise<Account> {
  const account = await reader.first(ACCOUNTS.where("id", "=", id));
  if (!account) throw new Error(`Account ${id} is gone`);
  return account;
}

export function listAccounts(reader: Reader): Promise<Account[]> {
  return reader.all(ACCOUNTS.orderBy("accounts.name"));
}

function tidy(name: string): string {
  return name.trim().normalize();
}
