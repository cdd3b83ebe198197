import type { PaidChannel } from "../accounts/inbox-settings.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "../messages/message.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { groupBy } from "../support/collections.ts";
import { newId } from "../support/ids.ts";
import type { Subscribers } from "../webhooks/subscribers.ts";

/** Without its body, which can run to megabytes and which only the recipient's page needs. */
export type Update = Omit<Row<"updates">, "body">;

export interface UpdateName {
  readonly accountId: number;
  readonly id: string;
}

export type UpdateContent = Pick<Row<"updates">, "body" | "reference" | "order_status">;

const UNTOUCHED = {
  status: "active",
  revision: 1,
  seen_revision: 0,
  opened_at_ms: null,
  email_skip_reason: null,
  email_skipped_at_ms: null,
  sms_skip_reason: null,
  sms_skipped_at_ms: null,
  armed: null,
  follow_up_at_ms: null,
} as const;

export const UPDATE_COLUMNS: readonly (keyof Update)[] = [
  ...(["id", "account_id", "recipient_id", "recipient_email", "kind", "match_hash"] as const),
  ...(["subject", "reference", "order_status", "created_at_ms", "updated_at_ms"] as const),
  ...(Object.keys(UNTOUCHED) as (keyof typeof UNTOUCHED)[]),
];

export interface Escalation {
  readonly channels: readonly PaidChannel[];
  /** What the caller was told. `dueAtMs` moves on from it while the email is late. */
  readonly firstDueAtMs: number;
  readonly dueAtMs: number;
  /** How long the recipient gets to read the email. */
  readonly waitMs: number;
  readonly emailId: string | undefined;
  readonly smsIfWhatsAppFails: boolean;
}

/** The paid nudges that an update may yet send. They hold no money until they fall due. */
export interface Armed {
  readonly escalation?: Escalation;
  /** A text, should this WhatsApp message fail or have no word by then. */
  readonly fallback?: { readonly messageId: string; readonly dueAtMs: number };
}

export const armedOf = ({ armed }: Update): Armed => (armed === null ? {} : JSON.parse(armed));

export const isUnread = (update: Pick<Update, "revision" | "seen_revision">): boolean =>
  update.seen_revision < update.revision;

export const endingCodeOf = ({ status }: Pick<Update, "status">) => `message_${status}`;

/** Gives each update's nudges, oldest first. */
export async function loadNudges(reader: Reader, updateIds: readonly string[]) {
  const messages = await reader.rowsBy("messages", "update_id", updateIds);
  messages.sort((a, b) => (a.id < b.id ? -1 : 1));
  return groupBy(
    await TrackedMessage.complete(reader, messages),
    ({ message }) => message.update_id,
  );
}

async function loadWaitingPaidNudges(reader: Reader, updateIds: readonly string[]) {
  const all = await reader.rowsBy("messages", "update_id", updateIds, ["id", "type", "status"]);
  const waiting = all.filter(({ type, status }) => type !== "email" && status === "queued");
  const nudges = await TrackedMessage.load(
    reader,
    waiting.map(({ id }) => id),
  );
  return groupBy(nudges.values(), ({ message }) => message.update_id);
}

/** The updates of one transaction. Their accounts must be locked before it is loaded. */
export class Updates {
  readonly #byId = new Map<string, Update>();
  readonly #byMatch = new Map<string | null, Update>();
  readonly #nudges = new Map<string | null, TrackedMessage[]>();

  /** Those named by id come with their nudges, and those matched with the paid ones that are queued. */
  static async load(
    reader: Reader,
    ids: readonly string[],
    matchHashes: readonly string[] = [],
  ): Promise<Updates> {
    const [named, matched, nudges] = await Promise.all([
      reader.rowsBy("updates", "id", ids, UPDATE_COLUMNS),
      reader.rowsBy("updates", "match_hash", matchHashes, UPDATE_COLUMNS),
      loadNudges(reader, ids),
    ]);
    const waiting = await loadWaitingPaidNudges(
      reader,
      matched.map(({ id }) => id),
    );
    const updates = new Updates();
    for (const { id } of matched) updates.#nudges.set(id, waiting.get(id) ?? []);
    for (const update of [...named, ...matched]) updates.#remember(update);
    for (const { id } of named) updates.#nudges.set(id, nudges.get(id) ?? []);
    return updates;
  }

  find(accountId: number, id: string): Update | undefined {
    const update = this.#byId.get(id);
    return update?.account_id === accountId ? update : undefined;
  }

  matching(matchHash: string | null): Update | undefined {
    return matchHash === null ? undefined : this.#byMatch.get(matchHash);
  }

  nudgesOf({ id }: Update): readonly TrackedMessage[] {
    return this.#nudges.get(id) ?? [];
  }

  addNudge(message: Message): void {
    this.#nudges.get(message.update_id)?.push(new TrackedMessage(message));
  }

  create(
    tx: Transaction,
    person: Contact,
    subject: string,
    matchHash: string | null,
    content: UpdateContent,
  ): Update {
    const update: Row<"updates"> = {
      id: newId("upd", tx.nowMs),
      account_id: person.account_id,
      recipient_id: person.id,
      recipient_email: person.address,
      kind: matchHash === null ? "one_off" : "updateable",
      match_hash: matchHash,
      subject,
      created_at_ms: tx.nowMs,
      updated_at_ms: tx.nowMs,
      ...UNTOUCHED,
      ...content,
    };
    tx.insert("updates", update);
    this.#remember(update);
    if (matchHash !== null) this.#nudges.set(update.id, []);
    return update;
  }

  change(tx: Transaction, update: Update, change: Partial<Row<"updates">>): void {
    tx.update("updates", { id: update.id, ...change });
    Object.assign(update, change);
  }

  /** A part set to undefined is disarmed. An earlier follow-up stays: it will find nothing to do. */
  arm(tx: Transaction, update: Update, change: Armed): void {
    const armed = { ...armedOf(update), ...change };
    if (armed.escalation?.channels.length === 0) armed.escalation = undefined;
    const times = [armed.escalation?.dueAtMs, armed.fallback?.dueAtMs].filter(
      (ms) => ms !== undefined,
    );
    if (times.length > 0) {
      const follow_up_at_ms = Math.min(
        update.follow_up_at_ms ?? Number.POSITIVE_INFINITY,
        ...times,
      );
      this.change(tx, update, { armed: JSON.stringify(armed), follow_up_at_ms });
    } else if (update.armed !== null) {
      this.change(tx, update, { armed: null });
    }
  }

  /** Ends an active update and stops what it still had to send. Gives how many sends it stopped. */
  end(
    tx: Transaction,
    subscribers: Subscribers,
    update: Update,
    status: "obsolete" | "retracted",
  ): number {
    let stopped = armedOf(update).escalation ? 1 : 0;
    this.#byMatch.delete(update.match_hash);
    this.change(tx, update, { status, match_hash: null, armed: null, updated_at_ms: tx.nowMs });
    for (const nudge of this.nudgesOf(update)) {
      if (nudge.halt(tx, subscribers, { kind: "cancelled", code: endingCodeOf(update) }))
        stopped += 1;
    }
    return stopped;
  }

  #remember(update: Update): void {
    this.#byId.set(update.id, update);
    this.#byMatch.set(update.match_hash, update);
  }
}
