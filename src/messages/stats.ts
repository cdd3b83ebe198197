import { SANDBOX } from "../accounts/routes.ts";
import type { MessageStatus, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { startOfHour } from "../support/clock.ts";

type Counted = Pick<Row<"messages">, "account_id" | "created_at_ms" | "route">;

const COLUMN_OF = {
  queued: "unsent",
  sending: "unsent",
  sent: "sent",
  delivered: "delivered",
  read: "delivered",
  failed: "failed",
  expired: "failed",
  unknown: "unknown",
  cancelled: "stopped",
  skipped: "stopped",
  // What came in is not counted, and never changes.
  received: "stopped",
} as const satisfies Record<MessageStatus, string>;

const hourOf = (tx: Transaction, { account_id, created_at_ms }: Counted) =>
  tx.sums.of("message_stats", { hour_ms: startOfHour(created_at_ms), account_id });

export function countAccepted(tx: Transaction, message: Counted): void {
  hourOf(tx, message).accepted += 1;
  addUnsent(tx, message, 1);
}

export function countChange(
  tx: Transaction,
  message: Counted & { readonly status: MessageStatus },
  status: MessageStatus,
  sendAtMs = 0,
): void {
  const columnOf = (status: MessageStatus) =>
    message.route === SANDBOX && COLUMN_OF[status] !== "unsent"
      ? ("sandbox" as const)
      : COLUMN_OF[status];
  const [from, to] = [columnOf(message.status), columnOf(status)];
  if (from === to) return;
  const hour = hourOf(tx, message);
  if (from === "unsent") addUnsent(tx, message, -1);
  else hour[from] -= 1;
  if (to === "unsent") addUnsent(tx, message, 1);
  else hour[to] += 1;
  if (from === "unsent" && (to === "sent" || to === "delivered")) {
    hour.timed += 1;
    hour.wait_ms += Math.max(0, tx.nowMs - Math.max(message.created_at_ms, sendAtMs));
  }
}

function addUnsent(tx: Transaction, { account_id: id }: Counted, count: number): void {
  tx.updateAccount({ id, unsent_messages: tx.account(id).unsent_messages + count });
}
