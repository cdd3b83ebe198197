// Settles an unknown by making the same attempt again, where the provider itself drops a repeat.
import type { Operation } from "../db/group-commit.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { type Call, callOf } from "./call.ts";
import { type Checks, type LoadVetoes, loadChecks } from "./checks.ts";
import { type Claim, type ClaimRequest, loadHeads, PAUSED } from "./claim.ts";
import type { LaneName } from "./lanes.ts";

export interface ReplayRequest extends ClaimRequest {
  readonly windowMs: number;
}

interface DueReplay {
  readonly tracked: TrackedMessage;
  readonly number: number;
}

const dueReplays = (nowMs: number) =>
  query
    .selectFrom("attempts")
    .innerJoin("messages", "messages.id", "attempts.message_id")
    .where("replay_at_ms", "<=", nowMs);

export async function findDueReplayLanes(reader: Reader, nowMs: number): Promise<LaneName[]> {
  const lanes = await reader.all(dueReplays(nowMs).select(["provider", "account_id"]).distinct());
  return lanes.map(({ provider, account_id }) => ({
    route: provider,
    account_id,
    purpose: "replay",
  }));
}

/** A replay may be the first copy to get through, so it passes the same checks as any claim. */
export const claimingReplays = (
  loadVetoes: LoadVetoes,
): Operation<ReplayRequest, [Map<string, DueReplay[]>, Checks], Claim> => ({
  accountsOf: (request) => [request.lane.account_id],

  async load(reader, requests, locked) {
    const { nowMs } = await locked;
    const heads = loadHeads(requests, async ({ route, account_id }, limit) => {
      const due = await reader.all(
        dueReplays(nowMs)
          .select(["message_id", "number"])
          .distinct()
          .where("provider", "=", route)
          .where("account_id", "=", account_id)
          .limit(limit),
      );
      const messages = await TrackedMessage.load(
        reader,
        due.map((row) => row.message_id),
      );
      return due.flatMap(({ message_id, number }) => {
        const tracked = messages.get(message_id);
        return tracked ? [{ tracked, number }] : [];
      });
    });
    const candidates = heads.then((byLane) =>
      [...byLane.values()].flat().map((due) => due.tracked),
    );
    return Promise.all([heads, loadChecks(reader, candidates, locked, loadVetoes)]);
  },

  apply: (tx, requests, [heads, checks]) =>
    requests.map((request) => {
      if (checks.isPaused(request)) return PAUSED;
      const head = heads.get(request.lane.key)?.splice(0, request.limit) ?? [];
      const calls = head.flatMap((due) => claimReplay(tx, due, request, checks) ?? []);
      return { calls, exhausted: head.length < request.limit };
    }),
});

function claimReplay(
  tx: Transaction,
  { tracked, number }: DueReplay,
  request: ReplayRequest,
  checks: Checks,
): Call | undefined {
  const rows = tracked.attempts.filter((attempt) => attempt.number === number);
  const recipients = tracked.recipients.filter(({ index }) =>
    rows.some((row) => row.recipient_index === index),
  );
  const endsAtMs = tx.nowMs + request.leaseMs;
  const isSafe =
    rows.every(
      (row) =>
        row.replay_scope === request.replayScope && endsAtMs < row.started_at_ms + request.windowMs,
    ) && recipients.every((one) => one.status === "unknown" && !checks.stopFor(tracked, one));

  // With the new token, the first call's late "not sent" cannot speak for this one.
  const change = isSafe
    ? { replay_at_ms: endsAtMs, lease_until_ms: endsAtMs, claim_token: request.token }
    : { replay_at_ms: null };
  for (const row of rows) tracked.changeAttempt(tx, row, change);
  return isSafe ? callOf(tx, tracked, number, recipients, true) : undefined;
}
