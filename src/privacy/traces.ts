// Finds what an account holds about one person, through either API.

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

export interface Traces {
  readonly directory: Directory;
  readonly updates: readonly Update[];
  /** Their latest number in each of its spellings, unless it is another recipient's now. */
  readonly phones: readonly string[];
  /** Every address that they have had. */
  readonly addresses: ReadonlySet<string>;
  readonly contacts: readonly Contact[];
  readonly verifications: readonly Row<"verifications">[];
  /** To them and from them. A former number counts only for the time that it was theirs. */
  readonly messages: readonly TrackedMessage[];
}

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
 * runs first, holding no lock, and the function that this gives looks only at what came after it.
 */
export async function startSearch(db: Database, person: Contact) {
  const accountId = person.account_id;
  // Under the lock: all before this time is committed, and all later ids sort after it.
  const sinceMs = await db.transaction([accountId], (tx) => tx.nowMs);
  const { addresses: searched } = await identify(db, person);
  const found = await findMessages(db, accountId, [...searched], "");

  return async (tx: Reader): Promise<Traces> => {
    const { nudgeIds, ...identity } = await identify(tx, person);
    const addresses = [...identity.addresses];
    const isSameSearch =
      addresses.length === searched.size && addresses.every((one) => searched.has(one));
    const ids = isSameSearch
      ? [...found, ...(await findMessages(tx, accountId, addresses, firstIdAt("msg", sinceMs)))]
      : await findMessages(tx, accountId, addresses, "");
    const loaded = await TrackedMessage.load(tx, [...nudgeIds, ...ids]);
    const messages = [...loaded.values()].filter(
      ({ message: { purpose, sender, created_at_ms }, recipients }) => {
        const ends = purpose === "inbound" ? [sender] : recipients.map(({ address }) => address);
        return (
          purpose === "nudge" || ends.some((address) => identity.wasTheirs(address, created_at_ms))
        );
      },
    );
    const verifications = await tx.rowsBy(
      "verifications",
      "recipient_id",
      identity.contacts.map(({ id }) => id),
    );
    return {
      ...identity,
      messages,
      verifications: verifications.filter((row) =>
        identity.wasTheirs(row.recipient, row.created_at_ms),
      ),
    };
  };
}

async function identify(reader: Reader, person: Contact) {
  const { account_id } = person;
  const [updates, own] = await Promise.all([
    reader.rowsBy("updates", "recipient_id", [person.id], UPDATE_COLUMNS),
    Directory.load(reader, [person]),
  ]);
  const entry = own.find(person);
  const last = lastPhoneOf(entry) ?? normalisePhone(person.address);
  const [directory, nudges] = await Promise.all([
    Directory.load(reader, [person], last ? [{ account_id, address: last }] : []),
    reader.rowsBy(
      "messages",
      "update_id",
      updates.map(({ id }) => id),
      ["id"],
    ),
  ]);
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
  return {
    directory,
    updates,
    phones,
    addresses,
    contacts,
    wasTheirs,
    nudgeIds: nudges.map(({ id }) => id),
  };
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
