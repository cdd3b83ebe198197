// The inbox API's view of the one balance. A credit is the plan's price for one SMS segment.
import { inboxSettingsOf } from "../accounts/inbox-settings.ts";
import type { PlanName, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Subscribers } from "../webhooks/subscribers.ts";
import { PLANS } from "./plans.ts";

export function creditMicrosOf(plan: PlanName): number {
  const { sms } = PLANS[plan].prices;
  return typeof sms === "number" ? sms : sms["10dlc"];
}

/** Charges round up, where balances round down. */
export const inCredits = (micros: number, creditMicros: number) => Math.ceil(micros / creditMicros);

export function creditsOf(account: Row<"accounts">) {
  return {
    balance: Math.floor(account.balance_micros / creditMicrosOf(account.plan)),
    threshold: inboxSettingsOf(account).lowBalanceCredits,
  };
}

/** Call it once a charge is posted. Only the one that crosses the threshold raises the event. */
export function tellOfLowBalance(
  tx: Transaction,
  subscribers: Subscribers,
  accountId: number,
  chargedMicros: number,
): void {
  if (chargedMicros <= 0) return;
  const account = tx.account(accountId);
  const data = creditsOf(account);
  const wasEnough =
    account.balance_micros + chargedMicros >= data.threshold * creditMicrosOf(account.plan);
  if (!wasEnough || data.balance >= data.threshold) return;
  const subjectId = account.public_id;
  subscribers.publish(tx, {
    api: "inbox",
    type: "credits.low_balance",
    accountId,
    subjectId,
    data,
  });
}
