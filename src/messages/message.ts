import { NOTHING_OWED, postDifference } from "../billing/ledger.ts";
import { query } from "../db/query.ts";
import type { Row } from "../db/tables.ts";
import type { Topic } from "../db/topics.ts";
import type { Transaction } from "../db/transaction.ts";
import { DAY_MS } from "../support/clock.ts";
import { newId } from "../support/ids.ts";
import { type Draft, labelsOf } from "./draft.ts";
import { countAccepted } from "./stats.ts";

export type Message = Row<"messages">;

/** A text that no provider has taken in this long would do more harm than good. */
export const DEFAULT_TTL_MS = DAY_MS;

/** A message is in the queue and due. */
export const MESSAGE_DUE: Topic<Pick<Message, "route" | "account_id" | "purpose">> = {
  name: "message due",
};

export interface Terms {
  readonly route: string;
  readonly profileId: number | null;
  readonly priceMicros: number;
  readonly keyHash: string | null;
}

/** Queues the draft and reserves its price. What came in from outside is only stored. */
export function storeMessage(tx: Transaction, draft: Draft, terms: Terms): Message {
  const { accountId: account_id, purpose, content, contacts } = draft;
  const extras = JSON.stringify(content.extras);
  const labels = labelsOf(content.tags);
  const { sendAtMs = tx.nowMs, ttlMs } = content.extras;
  const dueAtMs = Math.max(tx.nowMs, sendAtMs);
  const message: Message = {
    id: newId("msg", tx.nowMs),
    account_id,
    type: content.type,
    purpose,
    sender: content.from,
    recipient: content.to,
    units: draft.units,
    price_micros: terms.priceMicros,
    charged_micros: 0,
    reserved_micros: terms.priceMicros,
    status: purpose === "inbound" ? "received" : "queued",
    route: terms.route,
    due_at_ms: dueAtMs,
    expires_at_ms: ttlMs ? sendAtMs + ttlMs : dueAtMs + DEFAULT_TTL_MS,
    attempt_count: 0,
    claim_token: null,
    error_code: null,
    profile_id: terms.profileId,
    key_hash: terms.keyHash,
    credential_id: tx.credentialId,
    update_id: draft.updateId ?? null,
    created_at_ms: tx.nowMs,
    updated_at_ms: tx.nowMs,
    body: content.body,
    extras: extras === "{}" ? null : extras,
    tags: labels.length > 0 ? JSON.stringify(content.tags) : null,
  };
  tx.insert("messages", message);
  const message_id = message.id;
  if (labels.length > 0) {
    for (const label of new Set(labels))
      tx.insert("message_tags", { account_id, label, message_id });
  }
  for (const { address } of contacts) {
    if (address !== content.to)
      tx.insert("further_recipients", { account_id, address, message_id });
  }
  postDifference(tx, message, NOTHING_OWED, message);
  if (message.status === "queued") countAccepted(tx, message);
  if (message.status === "queued" && dueAtMs === tx.nowMs) tx.announce(MESSAGE_DUE, message);
  return message;
}

export function removeTags(tx: Transaction, { id, account_id, tags }: Message): void {
  for (const label of labelsOf(JSON.parse(tags ?? "[]"))) {
    tx.execute(
      query
        .deleteFrom("message_tags")
        .where("account_id", "=", account_id)
        .where("label", "=", label)
        .where("message_id", "=", id),
    );
  }
}
