import { providersOf, routeAfter } from "../accounts/routes.ts";
import type { Operation } from "../db/group-commit.ts";
import type { AttemptOutcome } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "../messages/outbox.ts";
import { type Attempt, moveMessage, stateAfter, supersedes } from "../messages/states.ts";
import type { AttemptRef } from "../providers/provider.ts";
import { groupBy, indexBy } from "../support/collections.ts";
import { retryDelayMs } from "./backoff.ts";

/** News of an attempt: the provider's answer, its receipt, or the end of a lease. */
export interface Report {
  readonly accountId: number;
  readonly provider: string;
  readonly attempt: AttemptRef;
  readonly outcome: Exclude<AttemptOutcome, "open">;
  readonly providerRef?: string;
  readonly code?: string;
  readonly retryAfterMs?: number;
  /** Set by a node that is not sure its claim committed: the attempt may be another claim's. */
  readonly claimToken?: number;
}

export type Settlement =
  | { readonly kind: "no_such_attempt" | "old_news" }
  | { readonly kind: "recorded"; readonly message: Message };

type Loaded = [messages: Map<string, Message>, attempts: Map<string, Attempt[]>];

/** Safe to repeat, in any order: a report counts only if it says more than the attempt holds. */
export const settleReports: Operation<Report, Loaded, Settlement> = {
  accountsOf: (report) => [report.accountId],

  async load(reader, reports) {
    const ids = reports.map((report) => report.attempt.messageId);
    const [messages, attempts] = await Promise.all([
      reader.rowsBy("messages", "id", ids),
      reader.rowsBy("attempts", "message_id", ids),
    ]);
    return [indexBy(messages, (row) => row.id), groupBy(attempts, (row) => row.message_id)];
  },

  apply: (tx, reports, [messages, attemptsByMessage]) =>
    reports.map((report) => {
      const { messageId } = report.attempt;
      const message = messages.get(messageId);
      const attempts = attemptsByMessage.get(messageId) ?? [];
      const attempt = attempts.find((attempt) => isAbout(report, attempt));
      if (!message || !attempt) return { kind: "no_such_attempt" };
      if (!record(tx, attempt, report)) return { kind: "old_news" };

      const state = stateAfter(message, attempts);
      const retry = state.status === "queued" ? retryOf(message, report, tx.nowMs) : undefined;
      moveMessage(tx, message, state, retry);
      return { kind: "recorded", message };
    }),
};

function isAbout(report: Report, attempt: Attempt): boolean {
  return (
    report.attempt.number === attempt.number &&
    report.provider === attempt.provider &&
    (report.claimToken === undefined || report.claimToken === attempt.claim_token)
  );
}

function record(tx: Transaction, attempt: Attempt, report: Report): boolean {
  if (!supersedes(report.outcome, attempt.outcome)) return false;
  const change = {
    message_id: attempt.message_id,
    number: attempt.number,
    outcome: report.outcome,
    provider_ref: attempt.provider_ref ?? report.providerRef ?? null,
    error_code: report.code ?? null,
    updated_at_ms: tx.nowMs,
  };
  tx.update("attempts", change);
  Object.assign(attempt, change);
  return true;
}

/** The backup is tried at once. The wait comes when every provider has had its turn. */
function retryOf(message: Message, report: Report, nowMs: number) {
  const rounds = message.attempt_count / providersOf(message.route).length;
  const delayMs = Number.isInteger(rounds) ? retryDelayMs(rounds, report.retryAfterMs) : 0;
  return { route: routeAfter(message.route, report.provider), due_at_ms: nowMs + delayMs };
}
