import { providersOf, routeAfter } from "../accounts/routes.ts";
import type { Operation } from "../db/group-commit.ts";
import type { AttemptOutcome } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { ERASED } from "../messages/content.ts";
import { type Attempt, leadingStanding, supersedes } from "../messages/states.ts";
import { type Schedule, TrackedMessage } from "../messages/tracked.ts";
import type { AttemptRef, Receipt } from "../providers/provider.ts";
import { OPTED_OUT_CODE, OptOuts } from "../recipients/opt-outs.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { replayDelayMs, retryDelayMs } from "./backoff.ts";

export interface News {
  readonly outcome: Exclude<AttemptOutcome, "open">;
  readonly code?: string;
  readonly signal?: Receipt["signal"];
}

/** News of an attempt: the provider's answer, its receipt, or the end of a lease. */
export interface Report extends News {
  readonly accountId: number;
  readonly provider: string;
  readonly attempt: AttemptRef;
  /** The message as its claim left it, if this node made the call. */
  readonly claimed?: TrackedMessage;
  /** The addresses of an email that fared otherwise. */
  readonly exceptions?: ReadonlyMap<string, News>;
  readonly providerRef?: string;
  readonly retryAfterMs?: number;
  /** The wait is for this recipient, so the provider's circuit will not see to it. */
  readonly recipientOnly?: boolean;
  /** Set on all but evidence of sending, which counts whoever brings it. */
  readonly claimToken?: number;
  /** A replay settled nothing. Says whether another is worth making. */
  readonly replayAgain?: boolean;
}

export type Settlement = "no_such_attempt" | "old_news" | "recorded";

interface Loaded {
  readonly messages: Map<string, TrackedMessage>;
  readonly subscribers: Subscribers;
  readonly optOuts: OptOuts;
}

/** Safe to repeat, in any order: a report counts only if it says more than the attempt holds. */
export const settleReports: Operation<Report, Loaded, Settlement> = {
  accountsOf: (report) => [report.accountId],

  async load(reader, reports) {
    const ids = reports.map((report) => report.attempt.messageId);
    const claimed = reports.map((report) => report.claimed).filter((one) => one !== undefined);
    const accountIds = reports.map((report) => report.accountId);
    const [messages, subscribers] = await Promise.all([
      TrackedMessage.reload(reader, ids, claimed),
      Subscribers.load(reader, accountIds),
    ]);
    const contacts = reports
      .filter((report) => report.signal || report.exceptions || report.code === OPTED_OUT_CODE)
      .flatMap(({ attempt }) => {
        const tracked = messages.get(attempt.messageId);
        return tracked?.recipients.map(({ address }) => tracked.contactOf(reader, address)) ?? [];
      });
    return { messages, subscribers, optOuts: await OptOuts.load(reader, contacts) };
  },

  apply: (tx, reports, loaded) => reports.map((report) => settle(tx, report, loaded)),
};

function settle(
  tx: Transaction,
  report: Report,
  { messages, subscribers, optOuts }: Loaded,
): Settlement {
  const tracked = messages.get(report.attempt.messageId);
  const rows = tracked?.attempts.filter((attempt) => isAbout(report, attempt));
  if (!tracked || !rows?.length) return "no_such_attempt";

  let isNews = false;
  const signalled = [];
  for (const row of rows) {
    const address = tracked.recipients[row.recipient_index]?.address ?? ERASED;
    const news = report.exceptions?.get(address) ?? report;
    // A signal that is not pinned to one address must not suppress the others.
    const signal = news !== report || rows.length === 1 ? news.signal : undefined;
    if (signal && !row.signals?.includes(signal)) {
      tracked.changeAttempt(tx, row, {
        signals: row.signals ? `${row.signals},${signal}` : signal,
      });
      signalled.push({ address, signal });
    }
    if (supersedes(news.outcome, row.outcome)) {
      // Some providers' ids spell out the recipient's number.
      const kept = address === ERASED ? { ...report, providerRef: undefined } : report;
      tracked.changeAttempt(tx, row, changeFor(row, news, kept, tx.nowMs));
      isNews = true;
      if (news.code === OPTED_OUT_CODE && address !== ERASED) {
        // We missed the STOP. A backup would not know of it either. A START since the call stands.
        const contact = tracked.contactOf(tx, address);
        if (!optOuts.blocking(contact, row.started_at_ms)) optOuts.add(tx, contact, "blocked");
      }
    } else if (report.replayAgain !== undefined && row.replay_at_ms !== null) {
      tracked.changeAttempt(tx, row, nextReplay(row, report, tx.nowMs));
    }
  }

  if (isNews) tracked.advance(tx, subscribers, retryOf(tracked, rows, report, tx.nowMs));
  for (const { address, signal } of signalled) {
    if (signal !== "clicked" && address !== ERASED)
      optOuts.add(tx, tracked.contactOf(tx, address), signal);
    // A bounce is a change of status, which has been told already.
    if (signal !== "bounced") tracked.tell(tx, subscribers, signal, address);
  }
  return isNews ? "recorded" : "old_news";
}

function isAbout(report: Report, attempt: Attempt): boolean {
  return (
    report.attempt.number === attempt.number &&
    report.provider === attempt.provider &&
    (report.claimToken === undefined || report.claimToken === attempt.claim_token)
  );
}

function changeFor(row: Attempt, news: News, report: Report, nowMs: number): Partial<Attempt> {
  // The caller has been able to see `unknown` and act on it, so it never goes back in the queue.
  const isTooLate = row.outcome === "unknown" && news.outcome === "unavailable";
  const change = {
    outcome: isTooLate ? "rejected" : news.outcome,
    provider_ref: row.provider_ref ?? report.providerRef ?? null,
    error_code: isTooLate ? "never_sent" : (news.code ?? null),
    updated_at_ms: nowMs,
  };
  if (row.replay_scope === null) return change;
  return {
    ...change,
    ...nextReplay(row, { ...report, replayAgain: news.outcome === "unknown" }, nowMs),
  };
}

function nextReplay(row: Attempt, { replayAgain, retryAfterMs }: Report, nowMs: number) {
  const atMs = nowMs + replayDelayMs(nowMs - row.started_at_ms, retryAfterMs);
  return { replay_at_ms: replayAgain ? atMs : null, lease_until_ms: nowMs };
}

/** The backup is tried at once. The wait comes when every provider has had its turn. */
function retryOf(
  tracked: TrackedMessage,
  rows: readonly Attempt[],
  report: Report,
  nowMs: number,
): Schedule | undefined {
  const { status, route, attempt_count } = tracked.message;
  if (status !== "sending" || !rows.some((row) => row.outcome === "unavailable")) return undefined;
  if (leadingStanding(tracked.standings()).status !== "queued") return undefined;
  const rounds = attempt_count / providersOf(route).length;
  const waits = Number.isInteger(rounds) || (report.recipientOnly && report.retryAfterMs);
  const delayMs = waits ? retryDelayMs(rounds, report.retryAfterMs) : 0;
  return { route: routeAfter(route, report.provider), due_at_ms: nowMs + delayMs };
}
