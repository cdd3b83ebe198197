import { listAccounts } from "../accounts/accounts.ts";
import type { Database } from "../db/database.ts";
import type { Reader } from "../db/reader.ts";
import type { Counts } from "../db/sums.ts";
import { findDueLanes } from "../dispatch/lanes.ts";
import { HOUR_MS, startOfHour } from "../support/clock.ts";
import { isoTime } from "../support/time.ts";
import { type Range, spanOf, sumsBy, totalOf } from "./figures.ts";

export async function overviewOf(db: Database, range: Range, accountId: number | undefined) {
  const nowMs = await db.nowMs();
  const { sinceMs, steps, stepMs } = spanOf(range, nowMs);
  const step = `hour_ms - hour_ms % ${stepMs}`;
  const [messages, callers, accounts, lanes] = await Promise.all([
    sumsBy(db, "message_stats", step, { sinceMs, accountId }),
    sumsBy(db, "caller_stats", step, { sinceMs, accountId }),
    listAccounts(db),
    findDueLanes(db, nowMs, { evenIfPaused: true }),
  ]);
  const figuresOf = (starts: readonly number[]) =>
    describe(
      totalOf(
        "message_stats",
        starts.map((start) => messages.get(start)),
      ),
      totalOf(
        "caller_stats",
        starts.map((start) => callers.get(start)),
      ),
    );
  const starts = Array.from({ length: steps }, (_, index) => sinceMs + index * stepMs);
  const isWanted = (id: number) => (accountId ?? id) === id;
  const oldestMs = lanes.reduce(
    (oldest, lane) => (isWanted(lane.account_id) ? Math.min(oldest, lane.due_at_ms) : oldest),
    nowMs,
  );
  return {
    stepMs,
    total: figuresOf(starts),
    steps: starts.map((start) => ({ at: isoTime(start), ...figuresOf([start]) })),
    queue: {
      depth: accounts.reduce(
        (sum, { id, unsent_messages }) => (isWanted(id) ? sum + unsent_messages : sum),
        0,
      ),
      oldestMs: nowMs - oldestMs,
    },
  };
}

function describe(
  {
    accepted,
    sent,
    delivered,
    failed,
    unknown,
    stopped,
    sandbox,
    timed,
    wait_ms,
    spend_micros,
  }: Counts<"message_stats">,
  { prevented, saved_micros }: Counts<"caller_stats">,
) {
  // Where no receipts come, one refusal among a thousand sends would read as none delivered.
  const hasRate = delivered > 0 || failed > sent;
  return {
    ...{ accepted, sent, delivered, failed, unknown, stopped, sandbox },
    unsent: accepted - sent - delivered - failed - unknown - stopped - sandbox,
    deliveryRate: hasRate ? delivered / (delivered + failed) : null,
    timeToSendMs: timed > 0 ? Math.round(wait_ms / timed) : null,
    spendMicros: spend_micros,
    duplicatesPrevented: prevented,
    savedMicros: saved_micros,
  };
}

/** Gives each provider's calls from all nodes, in this hour and the last. */
export async function recentCalls(reader: Reader, nowMs: number) {
  const sums = await sumsBy(reader, "provider_stats", "provider", {
    sinceMs: startOfHour(nowMs) - HOUR_MS,
  });
  return (provider: string) => {
    const { call_ms, ...outcomes } = totalOf("provider_stats", [sums.get(provider)]);
    const calls = Object.values(outcomes).reduce((sum, count) => sum + count);
    return { calls, ...outcomes, meanMs: calls > 0 ? Math.round(call_ms / calls) : null };
  };
}
