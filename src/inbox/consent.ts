import type { Database } from "../db/database.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { Directory, type Entry, lastPhoneOf, phoneContactOf } from "../recipients/directory.ts";
import { type Contact, OptOuts } from "../recipients/opt-outs.ts";
import type { Nudger } from "./nudger.ts";

export type ConsentStatus = "none" | "active" | "stopped";

export interface OptInResult {
  readonly status: ConsentStatus;
  readonly skipReason?: "phone_conflict" | "no_phone" | "opted_out" | "already_opted_in";
}

export interface SmsStanding {
  readonly entry: Readonly<Entry> | undefined;
  readonly status: ConsentStatus;
  readonly statusAtMs: number | null;
}

/** The first date and source are kept, and no call undoes the recipient's own opt-out. */
export function recordOptIn(
  tx: Transaction,
  nudger: Nudger,
  person: Contact,
  source: string,
  hasPhoneConflict: boolean,
): OptInResult {
  const entry = nudger.directory.find(person);
  const isStopped =
    entry?.whatsapp_erased_at_ms ||
    (entry?.phone && nudger.hasStopped(tx, "whatsapp", { ...person, address: entry.phone }));
  const status = isStopped ? "stopped" : entry?.whatsapp_consent_at_ms ? "active" : "none";
  if (hasPhoneConflict) return { status, skipReason: "phone_conflict" };
  if (isStopped) return { status, skipReason: "opted_out" };
  if (!entry?.phone) return { status, skipReason: "no_phone" };
  if (status === "active") return { status, skipReason: "already_opted_in" };
  nudger.directory.change(tx, person, {
    whatsapp_consent_at_ms: tx.nowMs,
    whatsapp_consent_source: source,
  });
  return { status: "active" };
}

export async function smsStandingOf(reader: Reader, person: Contact): Promise<SmsStanding> {
  const entry = (await Directory.load(reader, [person])).find(person);
  // Removing a number does not hide its STOP.
  const address = lastPhoneOf(entry);
  if (!entry || !address) return { entry, status: "none", statusAtMs: null };
  const contact = phoneContactOf(reader, "sms", { ...person, address });
  const optOut = (await OptOuts.load(reader, [contact])).find(contact);
  if (optOut?.lifted_at_ms === null)
    return { entry, status: "stopped", statusAtMs: optOut.since_ms };
  const statusAtMs = Math.max(entry.phone_changed_at_ms ?? 0, optOut?.lifted_at_ms ?? 0);
  return { entry, status: entry.phone ? "active" : "none", statusAtMs };
}

/** Null removes the number. Gives nothing if it is another recipient's. */
export function changePhone(db: Database, person: Contact, phone: string | null) {
  return db.transaction([person.account_id], async (tx) => {
    const directory = await Directory.load(
      tx,
      [person],
      phone ? [{ ...person, address: phone }] : [],
    );
    if (!phone) directory.removePhone(tx, person);
    else if (!directory.setPhone(tx, person, phone, "api")) return undefined;
    return smsStandingOf(tx, person);
  });
}
