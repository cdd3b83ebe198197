// Finds what an account holds about one person, through either API.
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { UPDATE_COLUMNS, type Update } from "../inbox/updates.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { Directory, phoneContactOf } from "../recipients/directory.ts";
import { type Contact, spellingsOf } from "../recipients/opt-outs.ts";
import { firstIdAt } from "../support/ids.ts";

export interface Traces {
  readonly directory: Directory;
  readonly updates: readonly Update[];
  /** Every number of theirs that no other recipient holds now, in each of its spellings. */
  readonly phones: readonly string[];
  /** Those, and their email address. */
  readonly addresses: ReadonlySet<string>;
  /** To them and from them. */
  readonly messages: readonly TrackedMessage[];
}

/**
 * No index leads from an address to its messages, as it would slow every send. So the long search
 * runs first, holding no lock, and the function that this gives looks only at what came after it.
 */
export async function startSearch(db: Database, person: Contact) {
  const accountId = person.account_id;
  // Under the lock: all before this time is committed, and all later ids sort after it.
  const sinceMs = await db.transaction([accountId], (tx) => tx.nowMs);
  const { addresses: searched } = await identify(db, person);
  const found = await findMessages(db, accountId, [...searched], "");

  return async (tx: Transaction): Promise<Traces> => {
    const { nudgeIds, ...identity } = await identify(tx, person);
    const addresses = [...identity.addresses];
    const isSameSearch =
      addresses.length === searched.size && addresses.every((one) => searched.has(one));
    const ids = isSameSearch
      ? [...found, ...(await findMessages(tx, accountId, addresses, firstIdAt("msg", sinceMs)))]
      : await findMessages(tx, accountId, addresses, "");
    return {
      ...identity,
      messages: [...(await TrackedMessage.load(tx, [...nudgeIds, ...ids])).values()],
    };
  };
}

async function identify(reader: Reader, person: Contact) {
  const [updates, own] = await Promise.all([
    reader.rowsBy("updates", "recipient_id", [person.id], UPDATE_COLUMNS),
    Directory.load(reader, [person]),
  ]);
  const nudges = await reader.rowsBy(
    "messages",
    "update_id",
    updates.map(({ id }) => id),
    ["id", "type", "recipient"],
  );
  const entry = own.find(person);
  const texted = nudges.filter(({ type }) => type !== "email").map(({ recipient }) => recipient);
  const numbers = [...new Set([entry?.phone, entry?.former_phone, ...texted])].flatMap((address) =>
    address ? { account_id: person.account_id, address } : [],
  );
  const directory = await Directory.load(reader, [person], numbers);
  const phones = numbers
    .filter((number) => (directory.holderOf(reader, number)?.id ?? person.id) === person.id)
    .flatMap((number) => [
      ...spellingsOf(number.address),
      phoneContactOf(reader, "whatsapp", number).address,
    ]);
  const addresses = new Set([person.address, ...phones]);
  return { directory, updates, phones, addresses, nudgeIds: nudges.map(({ id }) => id) };
}

async function findMessages(
  reader: Reader,
  accountId: number,
  addresses: readonly string[],
  afterId: string,
) {
  const recent = query
    .selectFrom("messages")
    .select("id")
    .where("account_id", "=", accountId)
    .where("id", ">", afterId);
  const rows = await Promise.all([
    // Nudges belong to their update's recipient, whoever has the number now.
    reader.all(
      recent.where("purpose", "not in", ["inbound", "nudge"]).where("recipient", "in", addresses),
    ),
    reader.all(recent.where("purpose", "=", "inbound").where("sender", "in", addresses)),
    reader.all(
      query
        .selectFrom("further_recipients")
        .select("message_id as id")
        .where("account_id", "=", accountId)
        .where("address", "in", addresses),
    ),
  ]);
  return rows.flat().map(({ id }) => id);
}
