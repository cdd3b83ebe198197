// What callers do that would cause duplicates, or has, by the credential behind it.
import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { MINUTE_MS } from "../support/clock.ts";
import { groupBy } from "../support/collections.ts";
import { firstIdAt } from "../support/ids.ts";
import { loadCredentialNames } from "./credential-names.ts";
import { type Range, spanOf, sumsBy } from "./figures.ts";
import type { AccountNames } from "./message-view.ts";
import { idAt } from "./search.ts";

/** Looking for repeats as they are sent would slow every send, so the latest are read instead. */
const MESSAGES_COMPARED = 10_000;
const REPEAT_WINDOW_MS = 10 * MINUTE_MS;
const EXAMPLES = 3;

interface Example {
  readonly id: string;
  readonly account_id: number;
  readonly credential_id: string;
}

/** `caught`: the repeat guard stopped them. `repeated`: they were sent. */
export type MistakeKind = "unkeyed" | "conflicts" | "caught" | "repeated";

export async function findMistakes(db: Database, range: Range, accounts: AccountNames) {
  const { sinceMs } = spanOf(range, await db.nowMs());
  const sinceId = firstIdAt("msg", sinceMs);
  const fromId = (await idAt(db, MESSAGES_COMPARED, { sinceId })) ?? sinceId;
  const [sums, repeated, unkeyed] = await Promise.all([
    sumsBy<"caller_stats", string>(db, "caller_stats", "account_id || ' ' || credential_id", {
      sinceMs,
    }),
    findRepeats(db, fromId),
    findUnkeyed(db, fromId),
  ]);

  const found: (Omit<Example, "id"> & { kind: MistakeKind; count: number; examples: string[] })[] =
    [];
  const idsOf = (examples: readonly { id: string }[] = []) =>
    examples.slice(0, EXAMPLES).map(({ id }) => id);
  const unkeyedBy = groupBy(unkeyed, whose);
  for (const [caller, counts] of sums) {
    const [account, credential_id = ""] = caller.split(" ");
    const who = { account_id: Number(account), credential_id };
    const conflicts = counts.conflicts > 0 ? await findConflicts(db, credential_id) : [];
    found.push(
      { ...who, kind: "unkeyed", count: counts.unkeyed, examples: idsOf(unkeyedBy.get(caller)) },
      {
        ...who,
        kind: "conflicts",
        count: counts.conflicts,
        examples: [...new Set(conflicts.flatMap(({ id }) => id ?? []))],
      },
      { ...who, kind: "caught", count: counts.repeats, examples: [] },
    );
  }
  for (const rows of groupBy(repeated, whose).values())
    found.push({ ...rows[0], kind: "repeated", count: rows.length, examples: idsOf(rows) });

  const mistakes = found.filter(({ count, account_id }) => count > 0 && accounts.has(account_id));
  const credentialOf = await loadCredentialNames(
    db,
    mistakes.map(({ credential_id }) => credential_id),
  );
  return {
    messagesCompared: MESSAGES_COMPARED,
    mistakes: mistakes
      .sort((a, b) => b.count - a.count)
      .map(({ kind, account_id, credential_id, count, examples }) => ({
        kind,
        account: accounts.get(account_id) ?? "",
        credential: credentialOf(credential_id),
        count,
        examples,
      })),
  };
}

const whose = ({ account_id, credential_id }: Example) => `${account_id} ${credential_id}`;

/** Newest first. A long text is read only where the lengths agree, as a mail may be large. */
function findRepeats(reader: Reader, fromId: string) {
  return reader.all(sql<Example>`
    select id, account_id, credential_id from (
      select id, account_id, credential_id, key_hash, lag(id) over alike as earlier_id,
        created_at_ms - lag(created_at_ms) over alike as apart_ms
      from messages where id >= ${fromId} and purpose = 'send' and recipient <> ''
      window alike as (
        partition by recipient, account_id, type, octet_length(body), octet_length(extras),
          case when octet_length(body) < 2000 then body end
        order by id
      )
    ) pairs
    where apart_ms < ${REPEAT_WINDOW_MS} and credential_id is not null and not ${isUnkeyed("pairs")} and (
      select later.body = earlier.body and coalesce(later.extras, '') = coalesce(earlier.extras, '')
        and earlier.status not in ('failed', 'cancelled', 'expired', 'skipped')
      from messages earlier, messages later where earlier.id = earlier_id and later.id = pairs.id
    )
    order by id desc`);
}

function findUnkeyed(reader: Reader, fromId: string) {
  return reader.all(sql<Example>`
    select max(id) as id, account_id, credential_id from messages
    where id >= ${fromId} and purpose in ('send', 'verify') and credential_id is not null and ${isUnkeyed("messages")}
    group by account_id, credential_id`);
}

/** An item of a batch may have no key but the call's. */
const isUnkeyed = (table: string) => sql`(${sql.ref(`${table}.key_hash`)} is null
  and (select 1 from key_mentions where item_id = ${sql.ref(`${table}.id`)} limit 1) is null)`;

function findConflicts(reader: Reader, credentialId: string) {
  return reader.all(
    query
      .selectFrom("retries")
      .select("message_id as id")
      .where("kind", "=", sql.lit("conflict"))
      .where("credential_id", "=", credentialId)
      .orderBy("retries.id", "desc")
      .limit(EXAMPLES),
  );
}
