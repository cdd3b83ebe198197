import type { Database } from "../db/database.ts";
import type { Receipt } from "../providers/provider.ts";
import { settleReports } from "./settle.ts";

/** Resolves once the receipt is committed. False when the provider made no such attempt. */
export async function recordReceipt(
  db: Database,
  provider: string,
  receipt: Receipt,
): Promise<boolean> {
  // A message never changes account, so this needs no lock. It tells which lock to take.
  const [message] = await db.rowsBy("messages", "id", [receipt.attempt.messageId]);
  if (!message) return false;
  const report = { ...receipt, provider, accountId: message.account_id };
  return (await db.submit(settleReports, report)).kind !== "no_such_attempt";
}
