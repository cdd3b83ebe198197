// Finds messages across accounts. No index leads from an address to its messages, as it would slow
// every send, so a search reads a bounded stretch of history and says where to go on from.
import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import { hashKey } from "../idempotency/keys.ts";
import { type HistoryFilter, idRangeOf, matching } from "../messages/history.ts";
import type { Message } from "../messages/message.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { DAY_MS, SECOND_MS } from "../support/clock.ts";
import { AFTER_ALL_IDS, firstIdAt } from "../support/ids.ts";

export const SEARCH_FIELDS = ["id", "key", "recipient", "tag"] as const;
export type SearchField = (typeof SEARCH_FIELDS)[number];

export const SANDBOX_KEY_SCOPE = "sandbox";
/** Every scope whose keys make messages. */
const KEY_SCOPES = ["send", SANDBOX_KEY_SCOPE, "/messages", "/messages/batch"];

const SEND_KEYS_MS = 90 * DAY_MS;

/** Read in some 50 ms. */
const STRETCH_ROWS = 50_000;
const SHORT_STRETCH_PAGES = 4;
const IDS = /(?<=^|"(?:messageId|verificationId|id)":")(?:msg|upd|ver)_[0-9A-Z]{26}(?=$|")/g;

export interface Search {
  readonly accountIds: readonly number[];
  readonly text: string;
  /** Absent, it is all that the text could be. */
  readonly by: SearchField | undefined;
  readonly filter: Pick<HistoryFilter, "status" | "type" | "sinceMs" | "untilMs" | "beforeId">;
  readonly limit: number;
}

export interface Found {
  /** Newest first. A page may be short, or empty, and still have a `next`. */
  readonly messages: readonly Message[];
  readonly next: string | null;
  /** Stored under the key that was searched for. */
  readonly refusals: readonly { accountId: number; status: number; code: string }[];
}

/** One way's newest matches. It has not looked below `floor`. */
interface Hits {
  readonly ids: readonly string[];
  readonly floor?: string;
}

export async function searchMessages(db: Database, search: Search): Promise<Found> {
  const { accountIds, text, by, filter, limit } = search;
  if (accountIds.length === 0) return { messages: [], next: null, refusals: [] };
  const mayBe = (field: SearchField) => text !== "" && (by ?? field) === field;
  const answers = mayBe("key") ? await answersUnder(db, accountIds, text) : [];
  const named = [...((mayBe("id") && text.match(IDS)) || []), ...(await namedIn(db, answers))];
  const addresses = mayBe("recipient") ? spellingsOf(text, by) : [];
  const ways = await Promise.all([
    text === "" && inStretch(db, search, filter),
    named.length > 0 && among(db, search, named),
    addresses.length > 0 && inStretch(db, search, { ...filter, to: addresses }),
    addresses.length > 0 && writtenBy(db, search, addresses),
    mayBe("tag") && tagged(db, search),
  ]);

  // What lies below any way's floor waits for a later page, so that the order holds.
  const hits = ways.filter((way) => way !== false);
  const floor = hits
    .flatMap((way) => way.floor ?? [])
    .sort()
    .at(-1);
  const ids = [...new Set(hits.flatMap((way) => way.ids))]
    .filter((id) => id >= (floor ?? ""))
    .sort()
    .reverse();
  const rows = await db.rowsBy("messages", "id", ids.slice(0, limit));
  return {
    messages: rows.sort((a, b) => (a.id < b.id ? 1 : -1)),
    next: (ids.length > limit ? ids[limit - 1] : floor) ?? null,
    refusals: answers.flatMap(({ account_id: accountId, status, body }) =>
      status >= 400 ? { accountId, status, code: JSON.parse(body).code } : [],
    ),
  };
}

/** People leave out a number's plus, and copy an address with the name before it. */
function spellingsOf(text: string, by: SearchField | undefined): string[] {
  const typed = /<(.+)>$/.exec(text)?.[1] ?? text;
  const spellings = Object.values(RECIPIENT_ADDRESSES).flatMap(({ normalise }) =>
    [typed, `+${typed}`].flatMap((address) => normalise(address) ?? []),
  );
  // A few bare digits are a valid Telegram chat, and far too unlikely one to read all history for.
  return by || !/^\d{1,7}$/.test(typed) ? [...new Set(spellings)] : [];
}

async function answersUnder(db: Database, accountIds: readonly number[], key: string) {
  const hashes = accountIds.flatMap((id) => KEY_SCOPES.map((scope) => hashKey({ scope }, id, key)));
  // On SQLite only the writer has the keys' index.
  return db.transaction([], (tx) => tx.rowsBy("idempotency_keys", "hash", hashes));
}

/** A verification's answer names no message, and it may have had several. Its key's own was made as the key was. */
async function namedIn(
  reader: Reader,
  answers: readonly Row<"idempotency_keys">[],
): Promise<string[]> {
  const named = [];
  for (const { hash, body, expires_at_ms } of answers) {
    const ids = body.match(IDS) ?? [];
    const usedAtMs = expires_at_ms - SEND_KEYS_MS;
    const own =
      ids[0]?.startsWith("ver_") &&
      (await reader.first(
        query
          .selectFrom("messages")
          .select("id")
          .where("id", ">=", firstIdAt("msg", usedAtMs))
          .where("id", "<", firstIdAt("msg", usedAtMs + SECOND_MS))
          .where("key_hash", "=", hash),
      ));
    named.push(...(own ? [own.id] : ids));
  }
  return named;
}

function writtenBy(reader: Reader, { accountIds, filter, limit }: Search, from: readonly string[]) {
  // A literal, so that the partial index matches.
  return newestOf(
    reader,
    matching(accountIds, { ...filter, from }).where("purpose", "=", sql.lit("inbound")),
    limit,
  );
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
  return newestOf(reader, matching(accountIds, filter).where("id", "in", ids), limit);
}

/** Starts at the tag's newest use, so that a rare one takes one step. */
async function tagged(reader: Reader, search: Search) {
  const { text: tag, filter, accountIds } = search;
  const newest = await reader.first(sql<{ id: string | null }>`
    select max((
      select max(message_id) from message_tags
      where account_id = accounts.id and label = ${tag} and message_id < ${idRangeOf(filter).beforeId}
    )) as id from accounts where accounts.id in (${sql.join(accountIds)})`);
  if (!newest?.id) return false;
  return inStretch(reader, search, { ...filter, tag, beforeId: newest.id + AFTER_ALL_IDS });
}

/** A short stretch comes first: finding where a long one ends costs more than a page of common matches. */
async function inStretch(reader: Reader, { accountIds, limit }: Search, filter: HistoryFilter) {
  async function within(rows: number) {
    const floor = await idAt(reader, rows, idRangeOf(filter));
    return newestOf(reader, matching(accountIds, filter, floor), limit, floor);
  }
  const near = await within(limit * SHORT_STRETCH_PAGES);
  return near.ids.length > limit || near.floor === undefined ? near : within(STRETCH_ROWS);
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

/** One more than a page, which tells that there is another. */
async function newestOf(
  reader: Reader,
  matches: ReturnType<typeof matching>,
  limit: number,
  floor?: string,
): Promise<Hits> {
  const rows = await reader.all(
    matches
      .select("id")
      .orderBy("id", "desc")
      .limit(limit + 1),
  );
  return { ids: rows.map(({ id }) => id), floor };
}
