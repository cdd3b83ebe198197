import { watchingBalance } from "../billing/low-balance.ts";
import { chargeRcsSetup } from "../billing/payments.ts";
import { closeEndedPeriods, startPlan } from "../billing/periods.ts";
import { findPlan, termsOf } from "../billing/plans.ts";
import { checkTerms } from "../billing/terms.ts";
import type { Database } from "../db/database.ts";
import type { Account } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime } from "../support/time.ts";
import { changedInboxSettings, type InboxSettings } from "./inbox-settings.ts";
import { SANDBOX } from "./routes.ts";
import { listSenders } from "./senders.ts";

/** What is left undefined stays as it is. */
export interface AccountChanges {
  readonly plan?: string;
  /** Lets the account leave a plan before its term is over. */
  readonly endTerm?: boolean;
  /** Its own terms. `"plan"` goes back to the plan's. */
  readonly terms?: Readonly<Record<string, unknown>>;
  readonly paid?: boolean;
  readonly restrictedContent?: boolean;
  readonly requiresKey?: boolean;
  /** Zero turns the repeat guard off. */
  readonly repeatWindowMs?: number;
  /** A paused account's sends are accepted, and wait in the queue. */
  readonly paused?: boolean;
  readonly inbox?: Partial<InboxSettings>;
}

export function changeAccount(db: Database, id: number, changes: AccountChanges): Promise<Account> {
  return watchingBalance(db, id, async (tx) => {
    // Periods that have ended are charged on the terms that they had.
    closeEndedPeriods(tx, id);
    const account = tx.account(id);
    const flag = (wanted: boolean | undefined, current: 0 | 1) => ((wanted ?? current) ? 1 : 0);
    const paused = changes.paused ?? account.paused_at_ms !== null;
    const isMoving = changes.plan !== undefined && changes.plan !== account.plan;
    tx.updateAccount({
      id,
      // What was negotiated for one plan does not follow the account to another.
      own_terms: changedTerms(isMoving ? "{}" : account.own_terms, changes.terms),
      paid: flag(changes.paid, account.paid),
      restricted_content: flag(changes.restrictedContent, account.restricted_content),
      requires_key: flag(changes.requiresKey, account.requires_key),
      repeat_window_ms: changes.repeatWindowMs ?? account.repeat_window_ms,
      inbox_settings: changedInboxSettings(account, changes.inbox),
      paused_at_ms: paused ? (account.paused_at_ms ?? tx.nowMs) : null,
    });
    if (isMoving) await movePlan(tx, account, changes.plan, changes.endTerm);
    if (
      (isMoving || changes.restrictedContent) &&
      account.restricted_content &&
      !termsOf(account).restrictedContent
    ) {
      throw new InputError(
        `The ${account.plan} plan does not allow restricted content. Nothing was changed.`,
      );
    }
    return { ...account };
  });
}

function changedTerms(stored: string, changes: AccountChanges["terms"]): string {
  const terms = Object.entries({ ...JSON.parse(stored), ...changes }).filter(
    ([, value]) => value !== "plan",
  );
  return JSON.stringify(checkTerms(Object.fromEntries(terms)));
}

async function movePlan(
  tx: Transaction,
  account: Account,
  plan: string,
  endTerm = false,
): Promise<void> {
  const { id, term_ends_at_ms } = account;
  const terms = await findPlan(tx, plan);
  if (term_ends_at_ms !== null && tx.nowMs < term_ends_at_ms && !endTerm) {
    throw new InputError(
      `The account's term on ${account.plan} runs until ${isoTime(term_ends_at_ms)}. To release it early, add --end-term.`,
    );
  }
  const leaving = account.plan;
  tx.changePlan(id, plan, JSON.stringify(terms));
  startPlan(tx, id, leaving);
  const senders = await listSenders(tx, id);
  if (senders.some(({ channel, route }) => channel === "rcs" && route !== SANDBOX))
    chargeRcsSetup(tx, id);
}
