// What the operator posts by hand: top-ups and fees, each once for its key.
import type { Database } from "../db/database.ts";
import type { Transaction } from "../db/transaction.ts";
import { bindKey, KeyBook } from "../idempotency/keys.ts";
import { InputError } from "../support/input-error.ts";
import { post } from "./ledger.ts";
import { watchingBalance } from "./low-balance.ts";
import { formatDollars } from "./money.ts";
import { closeEndedPeriods } from "./periods.ts";
import { termsOf } from "./plans.ts";
import { isWholeIn, MAX_MICROS } from "./terms.ts";

export const FEE_KINDS = ["brand", "campaign", "number"] as const;
export type FeeKind = (typeof FEE_KINDS)[number];

interface Payment {
  readonly accountId: number;
  readonly amountMicros: number;
  readonly key: string;
}

export function topUp(db: Database, payment: Payment) {
  const { accountId, amountMicros } = payment;
  return postOnce(db, payment, "topup", "topup", (tx) => {
    const account = tx.account(accountId);
    const { maxBalanceMicros } = termsOf(account);
    if (account.balance_micros + amountMicros > maxBalanceMicros) {
      throw new InputError(
        `The balance is ${formatDollars(account.balance_micros)}, and this account holds at most ${formatDollars(maxBalanceMicros)}. Nothing was added.`,
      );
    }
    post(tx, accountId, { kind: "topup", line: "topup", balanceMicros: amountMicros });
  });
}

/** It is owed whatever the balance, which it may take below zero. */
export function postFee(db: Database, payment: Payment, kind: FeeKind) {
  return postOnce(db, payment, "fee", kind, (tx) =>
    post(tx, payment.accountId, {
      kind: "fee",
      line: `${kind}_fee`,
      balanceMicros: -payment.amountMicros,
    }),
  );
}

/** Once for an account, when it first has a real RCS sender on a plan that charges for that. */
export function chargeRcsSetup(tx: Transaction, accountId: number): void {
  const account = tx.account(accountId);
  const { rcsSetupMicros, rcsMicros } = termsOf(account);
  if (account.rcs_setup_paid || rcsSetupMicros === 0 || rcsMicros === null) return;
  tx.updateAccount({ id: accountId, rcs_setup_paid: 1 });
  post(tx, accountId, { kind: "fee", line: "rcs_setup", balanceMicros: -rcsSetupMicros });
}

async function postOnce(
  db: Database,
  payment: Payment,
  scope: string,
  purpose: string,
  write: (tx: Transaction) => void,
) {
  const { accountId, amountMicros, key } = payment;
  if (key.trim() === "") throw new InputError("The key is empty. Use the payment's reference.");
  if (!isWholeIn(amountMicros, 1, MAX_MICROS))
    throw new InputError("The amount must be above zero and under a billion dollars.");
  // A reference must never post twice, however late it is entered again.
  const policy = { scope, keepMs: Number.POSITIVE_INFINITY, storesRefusals: false };
  const boundKey = bindKey(policy, accountId, key.trim(), [purpose, amountMicros]);

  return watchingBalance(db, accountId, async (tx) => {
    closeEndedPeriods(tx, accountId);
    const { kind } = (await KeyBook.load(tx, [boundKey])).once(tx, boundKey, () => {
      write(tx);
      return { status: 200, body: JSON.stringify({ amountMicros }) };
    });
    if (kind === "conflict") {
      throw new InputError(
        `The key "${key}" was already used for a different amount or kind. Nothing was posted.`,
      );
    }
    return {
      replayed: kind === "replay",
      amountMicros,
      balanceMicros: tx.account(accountId).balance_micros,
    };
  });
}
