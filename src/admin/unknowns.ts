import { findAccount } from "../accounts/accounts.ts";
import { SANDBOX } from "../accounts/routes.ts";
import type { Reader } from "../db/reader.ts";
import type { Verdict } from "../db/tables.ts";
import {
  findUnknowns,
  obstacleTo,
  resolveUnknowns,
  type UnknownFilter,
} from "../dispatch/unknowns.ts";
import { type AccountNames, summaryOf } from "../insight/message-view.ts";
import type { TrackedMessage } from "../messages/tracked.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime, timeOrNull } from "../support/time.ts";
import type { Admin } from "./admin.ts";
import { accountNames, timeOf } from "./insight.ts";

export type Filter = Readonly<
  Partial<Record<"account" | "provider" | "code" | "since" | "until", string>>
>;

export interface Resolving extends Filter {
  readonly verdict: Verdict;
  readonly ids?: readonly string[];
  readonly all?: boolean;
  /** From the list that the decision rests on. */
  readonly asOf?: string;
  readonly dryRun?: boolean;
  readonly by?: string;
  readonly note?: string;
}

export async function list(
  { db }: Admin,
  { limit = "Infinity", ...filter }: Filter & { readonly limit?: string },
) {
  const [accounts, nowMs] = await Promise.all([accountNames(db), db.nowMs()]);
  const unknowns = [];
  for await (const batch of findUnknowns(db, await filterOf(db, filter))) {
    unknowns.push(...batch.map((tracked) => describe(tracked, accounts, nowMs)));
    if (unknowns.length > Number(limit)) break;
  }
  return {
    unknowns: unknowns.slice(0, Number(limit)),
    hasMore: unknowns.length > Number(limit),
    asOf: isoTime(nowMs),
  };
}

export async function resolve({ db, name }: Admin, input: Resolving) {
  const { verdict, ids = [], all, dryRun = false, note } = input;
  const filter = { ...(await filterOf(db, input)), ids: ids.length > 0 ? ids : undefined };
  if (!all && Object.values(filter).every((value) => value === undefined)) {
    throw new InputError("Say which: give message ids, a filter such as --provider, or --all.");
  }
  const by = input.by?.trim() || name;
  const found = await resolveUnknowns(
    db,
    { ...filter, asOfMs: timeOf("asOf", input.asOf) },
    { verdict, by, note },
    { dryRun },
  );
  const foundIds = new Set(found.map(({ messageId }) => messageId));
  const missing = ids.filter((id) => !foundIds.has(id));
  const resolved = found.filter(({ obstacle }) => !obstacle).map(({ messageId }) => messageId);
  const skipped = [
    ...found.flatMap(({ messageId, obstacle }) => (obstacle ? { messageId, obstacle } : [])),
    ...missing.map((messageId) => ({ messageId, obstacle: "not_unknown" as const })),
  ];
  return { verdict, by, dryRun, resolved, skipped };
}

async function filterOf(reader: Reader, filter: Filter): Promise<UnknownFilter> {
  const { account, provider, code } = filter;
  const [sinceMs, untilMs] = [timeOf("since", filter.since), timeOf("until", filter.until)];
  const accountId = account === undefined ? undefined : (await findAccount(reader, account)).id;
  return { accountId, provider, code, sinceMs, untilMs };
}

function describe(tracked: TrackedMessage, accounts: AccountNames, nowMs: number) {
  const { message, attempts, rulings } = tracked;
  const call = attempts
    .sort((a, b) => a.number - b.number)
    .findLast(({ outcome }) => outcome === "unknown");
  return {
    messageId: message.id,
    account: accounts.get(message.account_id),
    type: message.type,
    from: message.sender,
    to: tracked.having("unknown").map(({ address }) => address),
    purpose: message.purpose,
    sandbox: message.route === SANDBOX,
    callsInDoubt: new Set(
      attempts.flatMap(({ outcome, number }) => (outcome === "unknown" ? number : [])),
    ).size,
    preview: summaryOf(message, accounts).preview,
    priceMicros: message.price_micros,
    resendObstacle: obstacleTo("resend", tracked, nowMs) ?? null,
    provider: call?.provider,
    code: call?.error_code,
    calledAt: call && isoTime(call.started_at_ms),
    replayAt: timeOrNull(call?.replay_at_ms),
    decisions: rulings
      .filter(({ decided_by }) => decided_by !== null)
      .map(({ kind, decided_by, note, created_at_ms }) => ({
        verdict: kind,
        by: decided_by,
        note,
        at: isoTime(created_at_ms),
      })),
  };
}
