// Finds what an account holds about one person, through either API.

import { sql } from "kysely";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Channel, Row } from "../db/tables.ts";
import { UPDATE_COLUMNS, type Update } from "../inbox/updates.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import {
  Directory,
  lastPhoneOf,
  personOf,
  phoneContactOf,
  tenuresOf,
} from "../recipients/directory.ts";
import { type Contact, contactOf, spellingsOf } from "../recipients/opt-outs.ts";
import { normalisePhone } from "../recipients/phone.ts";
import { firstIdAt } from "../support/ids.ts";

/** What a person may have any number of. */
export interface Items {
  readonly updates: readonly Update[];
  /** To them and from them. A former number counts only for the time that it was theirs. */
  readonly messages: readonly TrackedMessage[];
  /** Every address that they have had. */
  readonly addresses: ReadonlySet<string>;
}

export interface Traces extends Items {
  readonly directory: Directory;
  /** Their latest number in each of its spellings, unless it is another recipient's now. */
  readonly phones: readonly string[];
  readonly contacts: readonly Contact[];
  readonly verifications: readonly Row<"verifications">[];
}

type Identity = Awaited<ReturnType<typeof identify>>;

/** A number that the inbox knows stands for its recipient. Any other address stands for itself. */
export async function personAt(
  reader: Reader,
  account_id: number,
  address: string,
): Promise<Contact> {
  const phone = { account_id, address };
  const holder = (await Directory.load(reader, [], [phone])).holderOf(reader, phone);
  return personOf(reader, account_id, holder?.email ?? address);
}

/**
 * No index leads from an address to its messages, as it would slow every send. So the long search
 * runs first, holding no lock, and `finish` looks only at what came after it.
 */
export async function startSearch(db: Database, person: Contact) {
  const accountId = person.account_id;
  // Under the lock: all before this time is committed, and all later ids sort after it.
  const sinceMs = await db.transaction([accountId], (tx) => tx.nowMs);
  const { addresses: searched } = await identify(db, person);
  const found = new Set(await findMessages(db, accountId, [...searched], ""));

  async function finish(tx: Reader): Promise<Traces> {
    const [identity, updates] = await Promise.all([
      identify(tx, person),
      tx.rowsBy("updates", "recipient_id", [person.id], UPDATE_COLUMNS),
    ]);
    const addresses = [...identity.addresses];
    const isSameSearch = identity.addresses.symmetricDifference(searched).size === 0;
    const ids = isSameSearch
      ? [...found, ...(await findMessages(tx, accountId, addresses, firstIdAt("msg", sinceMs)))]
      : await findMessages(tx, accountId, addresses, "");
    const [messages, verifications] = await Promise.all([
      loadMessages(tx, identity, updates, ids),
      tx.rowsBy(
        "verifications",
        "recipient_id",
        identity.contacts.map(({ id }) => id),
      ),
    ]);
    return {
      ...identity,
      updates,
      messages,
      verifications: verifications.filter((row) =>
        identity.wasTheirs(row.recipient, row.created_at_ms),
      ),
    };
  }

  /** `found` holds the ids of messages that may be theirs. `finish` skips any that are taken out. */
  return { found, finish };
}

/** `ids` are of the person's updates, and of messages that a search found. */
export async function loadItems(
  reader: Reader,
  person: Contact,
  ids: readonly string[],
): Promise<Items> {
  const withPrefix = (prefix: string) => ids.filter((id) => id.startsWith(prefix));
  const [identity, updates] = await Promise.all([
    identify(reader, person),
    reader.rowsBy("updates", "id", withPrefix("upd"), UPDATE_COLUMNS),
  ]);
  const messages = await loadMessages(reader, identity, updates, withPrefix("msg"));
  return { updates, messages, addresses: identity.addresses };
}

/** The updates' nudges, and those of the other messages that are theirs. */
async function loadMessages(
  reader: Reader,
  { wasTheirs }: Identity,
  updates: readonly Update[],
  otherIds: readonly string[],
): Promise<TrackedMessage[]> {
  const updateIds = updates.map(({ id }) => id);
  const nudges = await reader.rowsBy("messages", "update_id", updateIds, ["id"]);
  const loaded = await TrackedMessage.load(reader, [...nudges.map(({ id }) => id), ...otherIds]);
  return [...loaded.values()].filter(
    ({ message: { purpose, sender, created_at_ms }, recipients }) => {
      const ends = purpose === "inbound" ? [sender] : recipients.map(({ address }) => address);
      return purpose === "nudge" || ends.some((address) => wasTheirs(address, created_at_ms));
    },
  );
}

async function identify(reader: Reader, person: Contact) {
  const { account_id } = person;
  const own = await Directory.load(reader, [person]);
  const entry = own.find(person);
  const last = lastPhoneOf(entry) ?? normalisePhone(person.address);
  const directory = await Directory.load(
    reader,
    [person],
    last ? [{ account_id, address: last }] : [],
  );
  const spellings = (address: string) => [
    ...spellingsOf(address),
    phoneContactOf(reader, "whatsapp", { account_id, address }).address,
  ];
  const isStillTheirs =
    last &&
    (directory.holderOf(reader, { account_id, address: last })?.id ?? person.id) === person.id;
  const phones = isStillTheirs ? spellings(last) : [];
  const tenures = tenuresOf(entry).flatMap((tenure) =>
    spellings(tenure.phone).map((phone) => ({ ...tenure, phone })),
  );
  const wasTheirs = (address: string, atMs: number) =>
    address === person.address ||
    phones.includes(address) ||
    tenures.some(
      ({ phone, fromMs, untilMs }) => phone === address && fromMs <= atMs && atMs <= untilMs,
    );

  const numbers = [...new Set([...phones, ...tenures.map(({ phone }) => phone)])];
  const on = (channel: Channel) => (address: string) =>
    contactOf(reader, account_id, channel, address);
  const contacts = [
    ...[person, on("email")(person.address), on("telegram")(person.address)],
    ...(["sms", "rcs", "whatsapp"] as const).flatMap((channel) => numbers.map(on(channel))),
  ];
  const addresses = new Set([person.address, ...numbers]);
  return { directory, phones, addresses, contacts, wasTheirs };
}

async function findMessages(
  reader: Reader,
  accountId: number,
  addresses: readonly string[],
  afterId: string,
) {
  const recent = query.selectFrom("messages").select("id").where("id", ">", afterId);
  const ofAccount = recent.where("account_id", "=", accountId);
  // By itself, and with a literal, so that both engines take the partial index.
  const replies = recent.where("purpose", "=", sql.lit("inbound")).where("sender", "in", addresses);
  const rows = await Promise.all([
    // Nudges belong to their update's recipient, whoever has the number now. SQLite tests in the
    // order given, and the rarer match first halves the time.
    reader.all(
      ofAccount
        .where("recipient", "in", addresses)
        .where("purpose", "not in", ["inbound", "nudge"]),
    ),
    reader.all(ofAccount.where("id", "in", replies)),
    reader.all(
      query
        .selectFrom("further_recipients")
        .select("message_id as id")
        .where("account_id", "=", accountId)
        .where("address", "in", addresses)
        .where("message_id", ">", afterId),
    ),
  ]);
  return rows.flat().map(({ id }) => id);
}
