// The inbox API's view of the one balance. A credit is the plan's price for one SMS segment.
import { inboxSettingsOf } from "../accounts/inbox-settings.ts";
import type { Account } from "../db/tables.ts";
import { termsOf } from "./plans.ts";

export const creditMicrosOf = (account: Account): number => termsOf(account).smsMicros;

/** Charges round up, where balances round down. */
export const inCredits = (micros: number, creditMicros: number) => Math.ceil(micros / creditMicros);

export function creditsOf(account: Account) {
  return {
    balance: Math.floor(account.balance_micros / creditMicrosOf(account)),
    threshold: inboxSettingsOf(account).lowBalanceCredits,
  };
}
