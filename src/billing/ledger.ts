import type { LedgerKind, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { PLANS } from "./plans.ts";

export type Owed = Pick<Row<"messages">, "charged_micros" | "reserved_micros">;

export const NOTHING_OWED: Owed = { charged_micros: 0, reserved_micros: 0 };

export function availableMicros(
  account: Pick<Row<"accounts">, "balance_micros" | "reserved_micros">,
): number {
  return account.balance_micros - account.reserved_micros;
}

export function canAfford(account: Row<"accounts">, micros: number): boolean {
  return !PLANS[account.plan].prepaid || availableMicros(account) >= micros;
}

export function credit(
  tx: Transaction,
  accountId: number,
  kind: "welcome" | "topup",
  micros: number,
): void {
  post(tx, accountId, null, kind, micros, 0);
}

/**
 * Posts the difference between what an item owed and what it owes now. However many attempts
 * and receipts a message takes, its entries add up to one reservation, one price, or nothing.
 */
export function postDifference(
  tx: Transaction,
  item: { readonly id: string; readonly account_id: number },
  was: Owed,
  now: Owed,
): void {
  const charged = now.charged_micros - was.charged_micros;
  const reserved = now.reserved_micros - was.reserved_micros;
  if (charged === 0 && reserved === 0) return;
  post(tx, item.account_id, item.id, kindOf(charged, reserved), 0 - charged, reserved);
}

function kindOf(charged: number, reserved: number): LedgerKind {
  if (charged !== 0) return charged > 0 ? "charge" : "refund";
  return reserved > 0 ? "reserve" : "release";
}

function post(
  tx: Transaction,
  accountId: number,
  itemId: string | null,
  kind: LedgerKind,
  balanceMicros: number,
  reservedMicros: number,
): void {
  tx.insert("ledger", {
    account_id: accountId,
    kind,
    item_id: itemId,
    balance_micros: balanceMicros,
    reserved_micros: reservedMicros,
    created_at_ms: tx.nowMs,
  });
  const account = tx.account(accountId);
  tx.updateAccount({
    id: accountId,
    balance_micros: account.balance_micros + balanceMicros,
    reserved_micros: account.reserved_micros + reservedMicros,
  });
}
