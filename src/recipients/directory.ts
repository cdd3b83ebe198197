import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { RECIPIENT_ADDRESSES } from "./addresses.ts";
import { type Contact, contactOf } from "./opt-outs.ts";

export type Entry = Row<"recipients">;

/** A number, as one account knows it. */
export type Phone = Pick<Contact, "account_id" | "address">;

/** An inbox recipient is an email address. Unsubscribing is an opt-out of this contact. */
export const personOf = (reader: Reader, accountId: number, email: string): Contact =>
  contactOf(reader, accountId, "inbox", email);

/** A number's contact on a paid channel. WhatsApp spells some numbers in its own way. */
export function phoneContactOf(reader: Reader, channel: "sms" | "whatsapp", phone: Phone): Contact {
  const address = RECIPIENT_ADDRESSES[channel].normalise(phone.address) ?? phone.address;
  return contactOf(reader, phone.account_id, channel, address);
}

const phoneIdOf = (reader: Reader, phone: Phone) => phoneContactOf(reader, "whatsapp", phone).id;

/** When a number that a recipient no longer has was theirs. */
interface Tenure {
  readonly phone: string;
  readonly fromMs: number;
  readonly untilMs: number;
}

export const tenuresOf = (entry: Entry | undefined): Tenure[] =>
  JSON.parse(entry?.former_phones ?? "[]");

/** Removing a number does not make it someone else's, as replacing it may. */
export const lastPhoneOf = (entry: Entry | undefined): string | undefined =>
  entry?.phone ?? tenuresOf(entry).at(-1)?.phone;

function tenuresOnLeaving(entry: Entry | undefined, untilMs: number): Tenure[] {
  const tenures = tenuresOf(entry);
  if (!entry?.phone) return tenures;
  const { phone, phone_changed_at_ms } = entry;
  const fromMs =
    tenures.find((tenure) => tenure.phone === phone)?.fromMs ?? phone_changed_at_ms ?? 0;
  return [...tenures.filter((tenure) => tenure.phone !== phone), { phone, fromMs, untilMs }];
}

/** Recipients' numbers and consent in one transaction. Their accounts must be locked first. */
export class Directory {
  readonly #entries = new Map<string, Entry>();
  readonly #holders = new Map<string | null, Entry>();

  /** Loads these people, and whoever holds these numbers. */
  static async load(
    reader: Reader,
    people: readonly Pick<Contact, "id">[],
    phones: readonly Phone[] = [],
  ): Promise<Directory> {
    const rows = await Promise.all([
      reader.rowsBy(
        "recipients",
        "id",
        people.map(({ id }) => id),
      ),
      reader.rowsBy(
        "recipients",
        "phone_id",
        phones.map((phone) => phoneIdOf(reader, phone)),
      ),
    ]);
    const directory = new Directory();
    for (const entry of rows.flat()) directory.#remember(entry);
    return directory;
  }

  find({ id }: Pick<Contact, "id">): Readonly<Entry> | undefined {
    return this.#entries.get(id);
  }

  holderOf(reader: Reader, phone: Phone): Readonly<Entry> | undefined {
    return this.#holders.get(phoneIdOf(reader, phone));
  }

  /** Whether a message to a number is still going to this person. */
  isReachedBy(
    reader: Reader,
    person: Pick<Contact, "id">,
    { account_id, recipient }: Pick<Row<"messages">, "account_id" | "recipient">,
  ): boolean {
    return this.holderOf(reader, { account_id, address: recipient })?.id === person.id;
  }

  /** False, and nothing changes, if the number is another recipient's. */
  setPhone(tx: Transaction, person: Contact, phone: string, source: "push" | "api"): boolean {
    const phone_id = phoneIdOf(tx, { ...person, address: phone });
    if ((this.#holders.get(phone_id)?.id ?? person.id) !== person.id) return false;
    const entry = this.find(person);
    if (entry?.phone === phone) return true;
    this.change(tx, person, {
      ...this.#givingUpPhone(tx, entry),
      phone,
      phone_id,
      sms_consent_at_ms: entry?.sms_consent_at_ms ?? tx.nowMs,
      sms_consent_source: entry?.sms_consent_source ?? source,
    });
    return true;
  }

  removePhone(tx: Transaction, person: Contact): void {
    const entry = this.find(person);
    if (entry?.phone) this.change(tx, person, this.#givingUpPhone(tx, entry));
  }

  /** Gives the person an entry if they have none. */
  change(tx: Transaction, person: Contact, change: Partial<Entry>): Readonly<Entry> {
    const earlier = this.#entries.get(person.id);
    const entry = { ...(earlier ?? blankEntry(person)), email: person.address, ...change };
    if (earlier) {
      tx.update("recipients", entry);
      this.#holders.delete(earlier.phone_id);
    } else {
      tx.insert("recipients", entry);
    }
    this.#remember(entry);
    return entry;
  }

  #givingUpPhone(tx: Transaction, entry: Entry | undefined): Partial<Entry> {
    return {
      phone: null,
      phone_id: null,
      former_phones: JSON.stringify(tenuresOnLeaving(entry, tx.nowMs)),
      phone_changed_at_ms: tx.nowMs,
      whatsapp_unreachable_at_ms: null,
    };
  }

  #remember(entry: Entry): void {
    this.#entries.set(entry.id, entry);
    this.#holders.set(entry.phone_id, entry);
  }
}

const blankEntry = ({ id, account_id, address }: Contact): Entry => ({
  id,
  account_id,
  email: address,
  phone: null,
  phone_id: null,
  former_phones: "[]",
  phone_changed_at_ms: null,
  sms_consent_at_ms: null,
  sms_consent_source: null,
  whatsapp_consent_at_ms: null,
  whatsapp_consent_source: null,
  whatsapp_unreachable_at_ms: null,
  whatsapp_erased_at_ms: null,
});
