import type { Paging } from "../db/paging.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { MessageStatus, MessageType } from "../db/tables.ts";
import { AFTER_ALL_IDS } from "../support/ids.ts";
import type { Message } from "./message.ts";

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
  const matches = matching([accountId], filter).where("purpose", "<>", "verify");
  const pageIds = matches
    .select("id")
    .orderBy("id", "desc")
    .limit(limit)
    .offset((page - 1) * limit);
  const [messages, counted] = await Promise.all([
    reader.all(
      query.selectFrom("messages").selectAll().where("id", "in", pageIds).orderBy("id", "desc"),
    ),
    filter.beforeId
      ? undefined
      : reader.first(matches.select((row) => row.fn.countAll<number>().as("total"))),
  ]);
  return { messages, total: counted?.total };
}

/** `fromId` is the oldest id to look at. */
export function matching(accountIds: readonly number[], filter: HistoryFilter, fromId?: string) {
  const { status, type, direction, from, to, tag, sinceMs, untilMs, beforeId } = filter;
  let matches = query.selectFrom("messages").where("account_id", "in", accountIds);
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
  if (beforeId) matches = matches.where("id", "<", beforeId);
  if (fromId) matches = matches.where("id", ">=", fromId);
  if (tag) {
    const tagged = query
      .selectFrom("message_tags")
      .select("message_id")
      .where("account_id", "in", accountIds)
      .where("label", "=", tag)
      .where("message_id", ">=", fromId ?? "")
      .where("message_id", "<", beforeId ?? AFTER_ALL_IDS);
    matches = matches.where("id", "in", tagged);
  }
  return matches;
}
