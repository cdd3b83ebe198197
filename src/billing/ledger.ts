import type { LedgerKind } from "../db/money-tables.ts";
import type { Account, MessageType, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Entry, writeEntry } from "./entries.ts";
import { closeEndedPeriods } from "./periods.ts";
import { termsOf } from "./plans.ts";

export type Owed = Pick<Row<"messages">, "charged_micros" | "reserved_micros">;

export const NOTHING_OWED: Owed = { charged_micros: 0, reserved_micros: 0 };

export function availableMicros(
  account: Pick<Account, "balance_micros" | "reserved_micros">,
): number {
  return account.balance_micros - account.reserved_micros;
}

export function canAfford(account: Account, micros: number): boolean {
  return !termsOf(account).prepaid || availableMicros(account) >= micros;
}

/** Money that moves belongs to the period that it moves in, however late that is closed. */
export function post(tx: Transaction, accountId: number, entry: Entry): void {
  if (entry.balanceMicros !== 0) closeEndedPeriods(tx, accountId);
  writeEntry(tx, accountId, entry);
}

/**
 * Posts the difference between what an item owed and what it owes now. However many attempts
 * and receipts a message takes, its entries add up to one reservation, one price, or nothing.
 */
export function postDifference(
  tx: Transaction,
  item: { readonly id: string; readonly account_id: number; readonly type?: MessageType },
  was: Owed,
  now: Owed,
): void {
  const charged = now.charged_micros - was.charged_micros;
  const reserved = now.reserved_micros - was.reserved_micros;
  if (charged === 0 && reserved === 0) return;
  post(tx, item.account_id, {
    kind: kindOf(charged, reserved),
    line: item.type ?? "verify",
    itemId: item.id,
    balanceMicros: 0 - charged,
    reservedMicros: reserved,
    quantity: Math.sign(now.charged_micros) - Math.sign(was.charged_micros),
  });
}

function kindOf(charged: number, reserved: number): LedgerKind {
  if (charged !== 0) return charged > 0 ? "charge" : "refund";
  return reserved > 0 ? "reserve" : "release";
}
