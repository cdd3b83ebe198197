import { postDifference } from "../billing/ledger.ts";
import type { AttemptOutcome, MessageStatus, Owed, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "./outbox.ts";

export type Attempt = Row<"attempts">;

export interface MessageState {
  readonly status: MessageStatus;
  readonly owed: Owed;
  readonly error_code: string | null;
}

/**
 * What each outcome means for a message. One that was or may have been sent owes its price.
 *
 * `certainty` orders the reports on one attempt: a report replaces the outcome only when it
 * ranks higher, so late, repeated and reordered reports all end alike. `merit` orders the
 * attempts of one message, which takes after the best.
 */
export const OUTCOMES: Readonly<
  Record<AttemptOutcome, { status: MessageStatus; owed: Owed; certainty: number; merit: number }>
> = {
  open: { status: "sending", owed: "reservation", certainty: 0, merit: 4 },
  unknown: { status: "unknown", owed: "price", certainty: 1, merit: 3 },
  unavailable: { status: "queued", owed: "reservation", certainty: 2, merit: 0 },
  rejected: { status: "failed", owed: "nothing", certainty: 2, merit: 1 },
  sent: { status: "sent", owed: "price", certainty: 3, merit: 5 },
  undelivered: { status: "failed", owed: "price", certainty: 4, merit: 2 },
  delivered: { status: "delivered", owed: "price", certainty: 5, merit: 6 },
  read: { status: "read", owed: "price", certainty: 6, merit: 7 },
};

export const MESSAGE_STATUSES: readonly MessageStatus[] = [
  "queued",
  "sending",
  "sent",
  "delivered",
  "read",
  "failed",
  "unknown",
  "expired",
];

export const EXPIRED: MessageState = { status: "expired", owed: "nothing", error_code: "expired" };

export function supersedes(report: AttemptOutcome, recorded: AttemptOutcome): boolean {
  return OUTCOMES[report].certainty > OUTCOMES[recorded].certainty;
}

/** The state that a message's attempts amount to. */
export function stateAfter(
  current: MessageState,
  attempts: readonly Pick<Attempt, "outcome" | "error_code">[],
): MessageState {
  const best = attempts.reduce((a, b) =>
    OUTCOMES[b.outcome].merit >= OUTCOMES[a.outcome].merit ? b : a,
  );
  const { status, owed } = OUTCOMES[best.outcome];
  if (status !== "queued") return { status, owed, error_code: best.error_code };
  // The caller has been able to see `unknown` and act on it, so it never goes back in the queue.
  if (current.status === "unknown") {
    return { status: "failed", owed: "nothing", error_code: "never_sent" };
  }
  return current.status === "sending" ? { status, owed, error_code: null } : current;
}

type Schedule = Partial<Pick<Message, "route" | "due_at_ms" | "attempt_count">>;

/** The one way that a message changes state, so that its money always moves with it. */
export function moveMessage(
  tx: Transaction,
  message: Message,
  { status, owed, error_code }: MessageState,
  schedule?: Schedule,
): void {
  postDifference(tx, message, message.owed, owed);
  const change = { id: message.id, status, owed, error_code, updated_at_ms: tx.nowMs, ...schedule };
  tx.update("messages", change);
  Object.assign(message, change);
}
