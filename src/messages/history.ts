import { sql } from "kysely";
import type { Paging } from "../db/paging.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { MessageStatus, MessageType } from "../db/tables.ts";
import { MINUTE_MS } from "../support/clock.ts";
import { AFTER_ALL_IDS, firstIdAt } from "../support/ids.ts";
import type { Message } from "./message.ts";

/** Each has a partial index, which is the quicker way in while it holds no more than `FEW`. */
const INDEXED_STATUSES: readonly MessageStatus[] = ["queued", "unknown"];
const FEW = 2000;

export interface HistoryFilter {
  readonly status?: MessageStatus;
  readonly type?: MessageType;
  readonly direction?: "outbound" | "inbound";
  /** What the address may be, as each channel spells it. */
  readonly from?: readonly string[];
  readonly to?: readonly string[];
  readonly tag?: string;
  /** Accepted at or after this time. */
  readonly sinceMs?: number;
  /** Accepted before this time. */
  readonly untilMs?: number;
  /** A cursor. With it nothing is counted, so a page costs the same however many there are. */
  readonly beforeId?: string;
}

/** Newest first. Login codes are not among them. */
export async function listMessages(
  reader: Reader,
  accountId: number,
  filter: HistoryFilter,
  { page, limit }: Paging,
): Promise<{ messages: Message[]; total: number | undefined }> {
  let matches = matching([accountId], filter).where("purpose", "<>", "verify");
  const few = await fewWith(reader, filter.status);
  if (few) matches = matches.where("id", "in", few);
  const offset = (page - 1) * limit;
  const pageIds = matches.select("id").orderBy("id", "desc").limit(limit).offset(offset);
  const messages = await reader.all(
    query.selectFrom("messages").selectAll().where("id", "in", pageIds).orderBy("id", "desc"),
  );
  if (filter.beforeId) return { messages, total: undefined };
  // The search for the last page has read all that there is, and a count would read it again.
  const isLast = messages.length < limit && (messages.length > 0 || page === 1);
  if (isLast) return { messages, total: offset + messages.length };
  const counted = await reader.first(
    matches.select((row) => row.fn.countAll<number>().as("total")),
  );
  return { messages, total: counted?.total };
}

/** Selects the ids of every account's messages in this status, if an index holds them and few others. */
async function fewWith(reader: Reader, status: MessageStatus | undefined) {
  if (!status || !INDEXED_STATUSES.includes(status)) return undefined;
  // A literal, so that the partial index matches.
  const ids = query.selectFrom("messages").select("id").where("status", "=", sql.lit(status));
  return (await reader.first(ids.limit(1).offset(FEW))) ? undefined : ids;
}

/** The ids that the filter's times and cursor leave. An id may run a little ahead of its message's time. */
export function idRangeOf({ sinceMs = 0, untilMs, beforeId = AFTER_ALL_IDS }: HistoryFilter) {
  const untilId =
    untilMs === undefined ? AFTER_ALL_IDS : firstIdAt("msg", Math.max(0, untilMs) + MINUTE_MS);
  return {
    sinceId: firstIdAt("msg", Math.max(0, sinceMs)),
    beforeId: beforeId < untilId ? beforeId : untilId,
  };
}

/** `floor` is the oldest id to look at. */
export function matching(accountIds: readonly number[], filter: HistoryFilter, floor?: string) {
  const { status, type, direction, from, to, tag, sinceMs, untilMs } = filter;
  const { sinceId, beforeId } = idRangeOf(filter);
  const fromId = floor ?? sinceId;
  let matches = query.selectFrom("messages").where("account_id", "in", accountIds);
  // A bound that leaves nothing out would still be tested on every row.
  if (floor || sinceMs !== undefined) matches = matches.where("id", ">=", fromId);
  if (beforeId !== AFTER_ALL_IDS) matches = matches.where("id", "<", beforeId);
  if (direction)
    matches = matches.where("purpose", direction === "inbound" ? "=" : "<>", "inbound");
  if (status) matches = matches.where("status", "=", status);
  if (type) matches = matches.where("type", "=", type);
  if (from) matches = matches.where("sender", "in", from);
  if (to) {
    const copied = query
      .selectFrom("further_recipients")
      .select("message_id")
      .where("account_id", "in", accountIds)
      .where("address", "in", to);
    matches = matches.where((row) => row("recipient", "in", to).or("id", "in", copied));
  }
  if (sinceMs !== undefined) matches = matches.where("created_at_ms", ">=", sinceMs);
  if (untilMs !== undefined) matches = matches.where("created_at_ms", "<", untilMs);
  if (tag) {
    const tagged = query
      .selectFrom("message_tags")
      .select("message_id")
      .where("account_id", "in", accountIds)
      .where("label", "=", tag)
      .where("message_id", ">=", fromId)
      .where("message_id", "<", beforeId);
    matches = matches.where("id", "in", tagged);
  }
  return matches;
}
