import { sql } from "kysely";
import { SANDBOX } from "../accounts/routes.ts";
import type { Database } from "../db/database.ts";
import type { Operation } from "../db/group-commit.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Verdict } from "../db/tables.ts";
import { DEFAULT_TTL_MS } from "../messages/message.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { Subscribers } from "../webhooks/subscribers.ts";

const BATCH_SIZE = 500;

/** An email that still waits for one address may be unknown for another. It matches an index. */
const IN_DOUBT = sql<boolean>`(status = 'unknown'
  or (status in ('queued', 'sending') and units > 1 and type = 'email'))`;

export interface UnknownFilter {
  readonly ids?: readonly string[];
  readonly accountId?: number;
  /** Leaves out what has changed since the operator looked, such as a resend that is unknown again. */
  readonly asOfMs?: number;
  /** These four are about one and the same call whose outcome is unknown. */
  readonly provider?: string;
  readonly code?: string;
  readonly sinceMs?: number;
  readonly untilMs?: number;
}

export interface Decision {
  readonly verdict: Verdict;
  readonly by: string;
  readonly note?: string;
}

/** Why a decision was not applied to a message. */
export type Obstacle = "not_unknown" | "past_its_lifetime" | "being_replayed";

export interface Resolution {
  readonly messageId: string;
  readonly obstacle?: Obstacle;
}

/** Oldest first, and each at most once, even if it is resent and becomes unknown again meanwhile. */
export async function* findUnknowns(reader: Reader, filter: UnknownFilter) {
  const { ids, accountId, provider, code, sinceMs, untilMs, asOfMs } = filter;
  let calls = query
    .selectFrom("attempts")
    .select("number")
    .where("message_id", "=", sql.ref<string>("messages.id"))
    .where("outcome", "=", "unknown");
  if (provider !== undefined) calls = calls.where("provider", "=", provider);
  if (code !== undefined) calls = calls.where("attempts.error_code", "=", code);
  if (sinceMs !== undefined) calls = calls.where("started_at_ms", ">=", sinceMs);
  if (untilMs !== undefined) calls = calls.where("started_at_ms", "<", untilMs);
  let unknowns = query
    .selectFrom("messages")
    .selectAll()
    .where(IN_DOUBT)
    .where((row) => row.exists(calls))
    .orderBy("id")
    .limit(BATCH_SIZE);
  if (asOfMs !== undefined) unknowns = unknowns.where("updated_at_ms", "<=", asOfMs);
  if (ids) unknowns = unknowns.where("id", "in", ids);
  // The sum keeps the planner on the small index of unknowns, and off the account's whole history.
  if (accountId !== undefined) unknowns = unknowns.where(sql`account_id + 0`, "=", accountId);

  let after: string | undefined = "";
  while (after !== undefined) {
    const batch = await TrackedMessage.complete(
      reader,
      await reader.all(unknowns.where("id", ">", after)),
    );
    yield batch.filter((tracked) => tracked.having("unknown").length > 0);
    after = batch[BATCH_SIZE - 1]?.message.id;
  }
}

/** A sandbox unknown is a rehearsal, and nobody's worry. */
export async function countRealUnknowns(reader: Reader): Promise<number> {
  const counted = await reader.first(sql<{ count: number }>`
    select count(*) as count from messages where ${IN_DOUBT} and status = 'unknown' and route <> ${SANDBOX}`);
  return counted?.count ?? 0;
}

export async function resolveUnknowns(
  db: Database,
  filter: UnknownFilter,
  decision: Decision,
  { dryRun }: { readonly dryRun: boolean },
): Promise<Resolution[]> {
  const resolutions: Resolution[] = [];
  const nowMs = await db.nowMs();
  for await (const batch of findUnknowns(db, filter)) {
    const resolved = batch.map(async (seen) => ({
      messageId: seen.message.id,
      obstacle: dryRun
        ? obstacleTo(decision.verdict, seen, nowMs)
        : await db.submit(applyDecisions, { seen, decision }),
    }));
    resolutions.push(...(await Promise.all(resolved)));
  }
  return resolutions;
}

export function obstacleTo(
  verdict: Verdict,
  tracked: TrackedMessage,
  nowMs: number,
): Obstacle | undefined {
  const { message, extras, attempts } = tracked;
  if (verdict !== "resend") return undefined;
  // The default lifetime is ours to extend. One that the caller set, or a login code's, is not.
  if (extras.ttlMs !== undefined && message.expires_at_ms <= nowMs) return "past_its_lifetime";
  const isReplaying = attempts.some(
    (row) => row.replay_at_ms !== null && row.lease_until_ms > nowMs,
  );
  return isReplaying ? "being_replayed" : undefined;
}

type Loaded = [Map<string, TrackedMessage>, Subscribers];

const applyDecisions: Operation<
  { readonly seen: TrackedMessage; readonly decision: Decision },
  Loaded,
  Obstacle | undefined
> = {
  accountsOf: ({ seen }) => [seen.message.account_id],

  load(reader, inputs) {
    const ids = inputs.map(({ seen }) => seen.message.id);
    const accountIds = inputs.map(({ seen }) => seen.message.account_id);
    return Promise.all([TrackedMessage.load(reader, ids), Subscribers.load(reader, accountIds)]);
  },

  apply: (tx, inputs, [messages, subscribers]) =>
    inputs.map(({ seen, decision: { verdict, by, note } }) => {
      const tracked = messages.get(seen.message.id);
      // The count tells this unknown from the next, should someone else have resent it meanwhile.
      const isAsSeen = tracked?.message.attempt_count === seen.message.attempt_count;
      if (!isAsSeen || tracked.having("unknown").length === 0) return "not_unknown";
      const obstacle = obstacleTo(verdict, tracked, tx.nowMs);
      if (obstacle) return obstacle;

      const code = verdict === "failed" ? "operator_failed" : null;
      tracked.rule(tx, tracked.having("unknown"), { kind: verdict, code, decided_by: by, note });
      for (const attempt of tracked.attempts) {
        if (attempt.replay_at_ms !== null)
          tracked.changeAttempt(tx, attempt, { replay_at_ms: null });
      }
      const { message, extras } = tracked;
      const expires_at_ms = extras.ttlMs ? message.expires_at_ms : tx.nowMs + DEFAULT_TTL_MS;
      const schedule = verdict === "resend" ? { due_at_ms: tx.nowMs, expires_at_ms } : undefined;
      tracked.advance(tx, subscribers, schedule);
      return undefined;
    }),
};
