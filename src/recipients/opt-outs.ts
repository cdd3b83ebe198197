import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";
import { shortHash } from "../support/hash.ts";

export type OptOut = Row<"opt_outs">;

/** Every adapter reports its provider's own opt-out with this code. */
export const OPTED_OUT_CODE = "21610";

/** Providers differ on whether a Mexican mobile has a 1 before it, and an Argentine one a 9. */
const MOBILE_MARK = /(?<=^\+52)1(?=\d{10}$)|(?<=^\+54)9(?=\d{10}$)/;

/** The number, and the other way that a provider may write it. */
export function spellingsOf(phone: string): string[] {
  const bare = phone.replace(MOBILE_MARK, "");
  return [
    phone,
    bare,
    bare.replace(/^\+52(?=\d{10}$)/, "+521").replace(/^\+54(?=\d{10}$)/, "+549"),
  ];
}

/** One address on one channel, as one account knows it. Consent is given and taken for this. */
export type Contact = Pick<OptOut, "id" | "account_id" | "channel" | "address">;

/** The id is a keyed hash, so that an opt-out can outlive the address itself. */
export function contactOf(
  { hashingKey }: Reader,
  account_id: number,
  channel: Contact["channel"],
  address: string,
): Contact {
  const person = address.startsWith("+5") ? address.replace(MOBILE_MARK, "") : address;
  const id = shortHash(`${hashingKey}${account_id}/${channel}/${person}`);
  return { id, account_id, channel, address };
}

/** The opt-outs of one transaction. Their accounts must be locked before it is loaded. */
export class OptOuts {
  readonly #rows: Map<string, OptOut>;

  private constructor(rows: readonly OptOut[]) {
    this.#rows = indexBy(rows, (row) => row.id);
  }

  static async load(reader: Reader, contacts: readonly Pick<Contact, "id">[]): Promise<OptOuts> {
    const ids = contacts.map((contact) => contact.id);
    return new OptOuts(await reader.rowsBy("opt_outs", "id", ids));
  }

  /** The opt-out, even if it has been lifted. */
  find({ id }: Pick<Contact, "id">): OptOut | undefined {
    return this.#rows.get(id);
  }

  /** A START allows new messages. It does not bring back those that the STOP found waiting. */
  blocking(
    { id }: Pick<Contact, "id">,
    acceptedAtMs = Number.POSITIVE_INFINITY,
  ): OptOut | undefined {
    const row = this.#rows.get(id);
    return row && (row.lifted_at_ms === null || acceptedAtMs < row.lifted_at_ms) ? row : undefined;
  }

  /** False if the contact had opted out already. */
  add(tx: Transaction, contact: Contact, reason: OptOut["reason"], saidAtMs = tx.nowMs): boolean {
    const standing = this.blocking(contact);
    const since_ms = Math.max(saidAtMs, standing?.since_ms ?? 0);
    const keepsReason = standing && standing.reason !== "blocked" && reason !== "erased";
    const strongest = keepsReason ? standing.reason : reason;
    this.#store(tx, { ...contact, reason: strongest, since_ms, lifted_at_ms: null });
    tx.updateAccount({ id: contact.account_id, last_opt_out_at_ms: tx.nowMs });
    return !standing;
  }

  /** False if nothing stood. Callbacks come in any order, so a START from before the STOP is void. */
  lift(tx: Transaction, contact: Contact, saidAtMs = Number.POSITIVE_INFINITY): boolean {
    const standing = this.blocking(contact);
    if (!standing || saidAtMs < standing.since_ms) return false;
    this.#store(tx, { ...standing, lifted_at_ms: tx.nowMs });
    return true;
  }

  #store(tx: Transaction, row: OptOut): void {
    if (this.#rows.has(row.id)) tx.update("opt_outs", row);
    else tx.insert("opt_outs", row);
    this.#rows.set(row.id, row);
  }
}

/** Opts out for that reason, or with none lifts the opt-out. False if it was so already. */
export function setOptOut(
  db: Database,
  contact: Contact,
  reason: OptOut["reason"] | undefined,
): Promise<boolean> {
  return db.transaction([contact.account_id], async (tx) => {
    const optOuts = await OptOuts.load(tx, [contact]);
    return reason ? optOuts.add(tx, contact, reason) : optOuts.lift(tx, contact);
  });
}

/** Oldest first. With `newest`, only that many of the latest. */
export async function listOptOuts(
  reader: Reader,
  accountId: number,
  newest?: number,
): Promise<OptOut[]> {
  const all = query
    .selectFrom("opt_outs")
    .selectAll()
    .where("account_id", "=", accountId)
    .where("lifted_at_ms", "is", null)
    .orderBy("since_ms", "desc");
  return (await reader.all(newest === undefined ? all : all.limit(newest))).reverse();
}
