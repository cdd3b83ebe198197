import type { Database } from "../db/database.ts";
import type { Transaction } from "../db/transaction.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { creditMicrosOf, creditsOf } from "./credits.ts";
import { termsOf } from "./plans.ts";

/** Each API has its own threshold, and hears once each time that the balance falls through it. */
export function tellOfLowBalance(
  tx: Transaction,
  subscribers: Subscribers,
  accountId: number,
  wasMicros: number,
): void {
  const account = tx.account(accountId);
  const { balance_micros, public_id: subjectId } = account;
  if (balance_micros >= wasMicros) return;
  const fellThrough = (threshold: number) => balance_micros < threshold && threshold <= wasMicros;

  const threshold_micros = termsOf(account).lowBalanceMicros;
  if (threshold_micros !== null && fellThrough(threshold_micros)) {
    const data = { balance_micros, threshold_micros };
    subscribers.publish(tx, { api: "send", type: "balance.low", accountId, subjectId, data });
  }
  const data = creditsOf(account);
  if (fellThrough(data.threshold * creditMicrosOf(account))) {
    subscribers.publish(tx, {
      api: "inbox",
      type: "credits.low_balance",
      accountId,
      subjectId,
      data,
    });
  }
}

/** A transaction on one account that may charge it. */
export function watchingBalance<Output>(
  db: Database,
  accountId: number,
  run: (tx: Transaction) => Output | Promise<Output>,
): Promise<Output> {
  return db.transaction([accountId], async (tx) => {
    const wasMicros = tx.account(accountId).balance_micros;
    const output = await run(tx);
    tellOfLowBalance(tx, await Subscribers.load(tx, [accountId]), accountId, wasMicros);
    return output;
  });
}
