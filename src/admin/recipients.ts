import { findAccount } from "../accounts/accounts.ts";
import { CHANNELS } from "../accounts/sender-addresses.ts";
import type { Reader } from "../db/reader.ts";
import { erase } from "../privacy/erase.ts";
import { exportTraces } from "../privacy/export.ts";
import { personAt, startSearch } from "../privacy/traces.ts";
import { readAddressList } from "../recipients/address-list.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import {
  type Contact,
  contactOf,
  listOptOuts,
  OptOuts,
  setOptOut,
} from "../recipients/opt-outs.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime } from "../support/time.ts";
import type { Admin, OfAccount } from "./admin.ts";

/** Small enough that sends commit in between. */
const IMPORT_BATCH_SIZE = 1000;

interface OfAddress extends OfAccount {
  readonly address: string;
}
interface OnChannel {
  readonly channel?: Contact["channel"];
}

const formOf = (channel: Contact["channel"]) =>
  RECIPIENT_ADDRESSES[channel === "inbox" ? "email" : channel];

export async function optOuts(
  { db }: Admin,
  { account, address, limit }: Partial<OfAddress> & OfAccount & { limit?: string },
) {
  const { id } = await findAccount(db, account);
  const rows = await (address === undefined
    ? listOptOuts(db, id, limit ? Number(limit) : undefined)
    : optOutsOf(db, id, address));
  return {
    optOuts: rows.map(({ channel, address, reason, since_ms }) => ({
      channel,
      address: address || null,
      reason,
      since: isoTime(since_ms),
    })),
  };
}

/** By its keyed hash on each channel, so that one whose address is erased is found too. */
async function optOutsOf(reader: Reader, accountId: number, typed: string) {
  const ids = [...CHANNELS, "inbox" as const].flatMap((channel) => {
    const address = formOf(channel).normalise(typed);
    return address ? contactOf(reader, accountId, channel, address).id : [];
  });
  if (ids.length === 0)
    throw new InputError("Give a whole email address, or a phone number with its country code.");
  return (await reader.rowsBy("opt_outs", "id", ids)).filter((row) => row.lifted_at_ms === null);
}

export const setOptedOut =
  (optedOut: boolean) =>
  async ({ db }: Admin, { account, address: typed, channel = "sms" }: OfAddress & OnChannel) => {
    const { normalise, expected } = formOf(channel);
    const address = normalise(typed);
    if (!address)
      throw new InputError(
        `On ${channel}, an address must be ${expected}. Is it meant for another channel?`,
      );
    const contact = contactOf(db, (await findAccount(db, account)).id, channel, address);
    return {
      channel,
      address,
      optedOut,
      changed: await setOptOut(db, contact, optedOut ? "operator" : undefined),
    };
  };

/** Safe to repeat. The good lines go in even if others are rejected: each is someone who said no. */
export async function importOptOuts(
  { db }: Admin,
  input: OfAccount & OnChannel & { csv: string | Buffer; column?: string },
) {
  const { channel = "sms" } = input;
  const { id } = await findAccount(db, input.account);
  const { addresses, rejected } = readAddressList(input.csv, formOf(channel), input.column);
  let added = 0;
  for (let start = 0; start < addresses.length; start += IMPORT_BATCH_SIZE) {
    const contacts = addresses
      .slice(start, start + IMPORT_BATCH_SIZE)
      .map((address) => contactOf(db, id, channel, address));
    added += await db.transaction([id], async (tx) => {
      const known = await OptOuts.load(tx, contacts);
      return contacts.filter(
        (contact) => !known.blocking(contact) && known.add(tx, contact, "operator"),
      ).length;
    });
  }
  return { channel, added, already: addresses.length - added, rejected };
}

export async function exportRecipient(admin: Admin, input: OfAddress) {
  const person = await find(admin, input);
  const search = await startSearch(admin.db, person);
  return exportTraces(admin.db, person, await search.finish(admin.db));
}

export async function eraseRecipient(admin: Admin, input: OfAddress) {
  return erase(admin.db, await find(admin, input));
}

async function find({ db }: Admin, { account, address: typed }: OfAddress): Promise<Contact> {
  const { email, sms, telegram } = RECIPIENT_ADDRESSES;
  // Bare digits are far likelier to be a number that lacks its country code than a chat.
  const chat = /^\s*telegram:(.*)/.exec(typed)?.[1];
  const address = chat
    ? telegram.normalise(chat)
    : (email.normalise(typed) ?? sms.normalise(typed));
  if (!address) {
    throw new InputError(
      "Give an email address, a phone number with its country code, or a chat like telegram:123456789.",
    );
  }
  return personAt(db, (await findAccount(db, account)).id, address);
}
