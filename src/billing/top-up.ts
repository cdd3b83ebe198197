import type { Database } from "../db/database.ts";
import { bindKey, KeyBook, type KeyPolicy } from "../idempotency/keys.ts";
import { InputError } from "../support/input-error.ts";
import { credit } from "./ledger.ts";
import { formatDollars } from "./money.ts";
import { PLANS } from "./plans.ts";

// A payment's reference must never credit twice, however late it is entered again.
const TOP_UP_KEYS: KeyPolicy = {
  scope: "topup",
  keepMs: Number.POSITIVE_INFINITY,
  storesRefusals: false,
};

export interface TopUp {
  readonly replayed: boolean;
  readonly amountMicros: number;
  readonly balanceMicros: number;
}

export async function topUp(
  db: Database,
  accountId: number,
  amountMicros: number,
  key: string,
): Promise<TopUp> {
  if (key.trim() === "") throw new InputError("The key is empty. Use the payment's reference.");
  const boundKey = bindKey(TOP_UP_KEYS, accountId, key.trim(), amountMicros);

  return db.transaction([accountId], async (tx) => {
    const account = tx.account(accountId);
    const keys = await KeyBook.load(tx, [boundKey]);
    const { kind } = keys.once(tx, boundKey, () => {
      const { maxBalanceMicros } = PLANS[account.plan];
      if (account.balance_micros + amountMicros > maxBalanceMicros) {
        throw new InputError(
          `The balance is ${formatDollars(account.balance_micros)}, and the ${account.plan} plan holds at most ${formatDollars(maxBalanceMicros)}. Nothing was added.`,
        );
      }
      credit(tx, accountId, "topup", amountMicros);
      return { status: 200, body: JSON.stringify({ amountMicros }) };
    });
    if (kind === "conflict") {
      throw new InputError(
        `The key "${key}" was already used for a different amount. Nothing was added.`,
      );
    }
    return { replayed: kind === "replay", amountMicros, balanceMicros: account.balance_micros };
  });
}
