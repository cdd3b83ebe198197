import type { LedgerKind, Owed, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";

type PricedMessage = Pick<Row<"messages">, "id" | "account_id" | "price_micros">;

export function availableMicros(
  account: Pick<Row<"accounts">, "balance_micros" | "reserved_micros">,
): number {
  return account.balance_micros - account.reserved_micros;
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
 * Posts the difference between what a message owed and what it owes now. However many attempts
 * and receipts it takes, its entries add up to one reservation, one price, or nothing.
 */
export function postDifference(
  tx: Transaction,
  message: PricedMessage,
  was: Owed,
  now: Owed,
): void {
  if (was === now || message.price_micros === 0) return;
  const worth = (owed: Owed, as: Owed) => (owed === as ? message.price_micros : 0);
  post(
    tx,
    message.account_id,
    message.id,
    kindOf(was, now),
    worth(was, "price") - worth(now, "price"),
    worth(now, "reservation") - worth(was, "reservation"),
  );
}

function kindOf(was: Owed, now: Owed): LedgerKind {
  if (now === "price") return "charge";
  if (was === "price") return "refund";
  return now === "reservation" ? "reserve" : "release";
}

function post(
  tx: Transaction,
  accountId: number,
  messageId: string | null,
  kind: LedgerKind,
  balanceMicros: number,
  reservedMicros: number,
): void {
  tx.insert("ledger", {
    account_id: accountId,
    kind,
    message_id: messageId,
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
