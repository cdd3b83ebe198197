// Finds messages across accounts. No index leads from an address to its messages, as it would slow
// every send, so a search reads a bounded stretch of history and says where to go on from.
import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { hashKey } from "../idempotency/keys.ts";
import { type HistoryFilter, matching } from "../messages/history.ts";
import type { Message } from "../messages/message.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { MINUTE_MS } from "../support/clock.ts";
import { AFTER_ALL_IDS, firstIdAt } from "../support/ids.ts";

export const SEARCH_FIELDS = ["id", "key", "recipient", "tag"] as const;
export type SearchField = (typeof SEARCH_FIELDS)[number];

export const SANDBOX_KEY_SCOPE = "sandbox";
/** Every scope whose keys make messages. */
const KEY_SCOPES = ["send", SANDBOX_KEY_SCOPE, "/messages", "/messages/batch"];

/** Read in some 50 ms. */
const STRETCH_ROWS = 50_000;
const IDS = /(?<=^|"(?:messageId|verificationId|id)":")(?:msg|upd|ver)_[0-9A-Z]{26}(?=$|")/g;

export interface Search {
  readonly accountIds: readonly number[];
  readonly text: string;
  /** Absent, it is the first that the text could be. */
  readonly by: SearchField | undefined;
  readonly filter: Pick<HistoryFilter, "status" | "type" | "sinceMs" | "untilMs" | "beforeId">;
  readonly limit: number;
}

export interface Found {
  readonly by: SearchField | null;
  /** Newest first. A page may be short, or empty, and still have a `next`. */
  readonly messages: readonly Message[];
  readonly next: string | null;
  /** Stored under the key that was searched for. */
  readonly refusals: readonly { accountId: number; status: number; code: string }[];
}

export async function searchMessages(db: Database, search: Search): Promise<Found> {
  const { accountIds, text, by, filter } = search;
  const nothing = { messages: [], next: null, refusals: [] };
  if (accountIds.length === 0) return { ...nothing, by: null };
  if (!text) return { ...nothing, by: null, ...(await inStretch(db, search, filter)) };
  const mayBe = (field: SearchField) => (by ?? field) === field;

  const ids = text.match(IDS) ?? [];
  if (by === "id" || (mayBe("id") && ids.length > 0))
    return { ...nothing, by: "id", ...(await among(db, search, ids)) };

  const answers = mayBe("key") ? await answersUnder(db, accountIds, text) : [];
  if (by === "key" || answers.length > 0) {
    const refusals = answers.flatMap(({ account_id: accountId, status, body }) =>
      status >= 400 ? { accountId, status, code: JSON.parse(body).code } : [],
    );
    const named = answers.flatMap(({ body }) => body.match(IDS) ?? []);
    return { by: "key", refusals, ...(await among(db, search, named)) };
  }

  const to = spellingsOf(text, by);
  if (by === "recipient" || (mayBe("recipient") && to.length > 0))
    return {
      ...nothing,
      by: "recipient",
      ...(to.length > 0 && (await inStretch(db, search, { ...filter, to }))),
    };
  return { ...nothing, by: "tag", ...(await tagged(db, search)) };
}

/** People leave out a number's plus, and copy an address with the name before it. */
function spellingsOf(text: string, by: SearchField | undefined): string[] {
  const typed = /<(.+)>$/.exec(text)?.[1] ?? text;
  const spellings = Object.values(RECIPIENT_ADDRESSES).flatMap(({ normalise }) =>
    [typed, `+${typed}`].flatMap((address) => normalise(address) ?? []),
  );
  // A few bare digits are a valid Telegram chat, and far likelier a tag.
  return by || !/^\d{1,7}$/.test(typed) ? [...new Set(spellings)] : [];
}

async function answersUnder(db: Database, accountIds: readonly number[], key: string) {
  const hashes = accountIds.flatMap((id) => KEY_SCOPES.map((scope) => hashKey({ scope }, id, key)));
  // On SQLite only the writer has the keys' index.
  return db.transaction([], (tx) => tx.rowsBy("idempotency_keys", "hash", hashes));
}

/** An update's id stands for its nudges, and a verification's for its latest code. */
async function among(
  reader: Reader,
  { accountIds, filter, limit }: Search,
  given: readonly string[],
) {
  const [nudges, verifications] = await Promise.all([
    reader.rowsBy("messages", "update_id", given, ["id"]),
    reader.rowsBy("verifications", "id", given, ["message_id"]),
  ]);
  const ids = [
    ...given,
    ...nudges.map(({ id }) => id),
    ...verifications.map((row) => row.message_id),
  ];
  if (ids.length === 0) return { messages: [], next: null };
  return pageOf(reader, matching(accountIds, filter).where("id", "in", ids), limit, null);
}

/** Starts at the tag's newest use, so that a rare one takes one step. */
async function tagged(reader: Reader, search: Search) {
  const { text: tag, filter, accountIds } = search;
  const newest = await reader.first(sql<{ id: string | null }>`
    select max((
      select max(message_id) from message_tags
      where account_id = accounts.id and label = ${tag} and message_id < ${upperBoundOf(filter)}
    )) as id from accounts where accounts.id in (${sql.join(accountIds)})`);
  if (!newest?.id) return { messages: [], next: null };
  return inStretch(reader, search, { ...filter, tag, beforeId: newest.id + AFTER_ALL_IDS });
}

/** An id may run a little ahead of its message's time. */
function upperBoundOf({ beforeId = AFTER_ALL_IDS, untilMs }: HistoryFilter): string {
  const untilId =
    untilMs === undefined ? AFTER_ALL_IDS : firstIdAt("msg", Math.max(0, untilMs) + MINUTE_MS);
  return beforeId < untilId ? beforeId : untilId;
}

async function inStretch(reader: Reader, { accountIds, limit }: Search, filter: HistoryFilter) {
  const beforeId = upperBoundOf(filter);
  const sinceId = firstIdAt("msg", Math.max(0, filter.sinceMs ?? 0));
  const next = (await idAt(reader, STRETCH_ROWS, { beforeId, sinceId })) ?? null;
  return pageOf(
    reader,
    matching(accountIds, { ...filter, beforeId }, next ?? sinceId),
    limit,
    next,
  );
}

/** The id that lies this many messages back, if there are that many. */
export async function idAt(
  reader: Reader,
  rows: number,
  { beforeId = AFTER_ALL_IDS, sinceId = "" } = {},
): Promise<string | undefined> {
  const ids = query
    .selectFrom("messages")
    .select("id")
    .where("id", "<", beforeId)
    .where("id", ">=", sinceId)
    .orderBy("id", "desc");
  return (await reader.first(ids.limit(1).offset(rows - 1)))?.id;
}

async function pageOf(
  reader: Reader,
  matches: ReturnType<typeof matching>,
  limit: number,
  next: string | null,
) {
  const ids = await reader.all(
    matches
      .select("id")
      .orderBy("id", "desc")
      .limit(limit + 1),
  );
  const rows = await reader.rowsBy(
    "messages",
    "id",
    ids.slice(0, limit).map(({ id }) => id),
  );
  return {
    messages: rows.sort((a, b) => (a.id < b.id ? 1 : -1)),
    next: ids.length > limit ? (ids[limit - 1]?.id ?? null) : next,
  };
}
