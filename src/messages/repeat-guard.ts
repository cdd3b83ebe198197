import { SANDBOX } from "../accounts/routes.ts";
import type { MessageStatus } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";
import { shortHash } from "../support/hash.ts";
import type { Draft } from "./draft.ts";
import type { Message } from "./message.ts";

/** These reached nobody, so sending the text again is no repeat. */
const NOT_RECEIVED = new Set<MessageStatus>(["failed", "cancelled", "expired", "skipped"]);

/** Catches a caller that makes a fresh key for each retry, on the accounts that ask for it. */
export class RepeatGuard {
  readonly #hashes = new Map<Draft, string>();
  /** A message that is no longer stored leaves its hash with nothing. */
  readonly #latest = new Map<string, Message | undefined>();

  /** `routeOf` tells a sandbox send from a real one, which it must not hold back. */
  static async load(
    tx: Transaction,
    drafts: readonly Draft[],
    routeOf: (draft: Draft) => string | undefined,
  ): Promise<RepeatGuard> {
    const guard = new RepeatGuard();
    for (const draft of drafts) {
      if (draft.purpose !== "send" || tx.account(draft.accountId).repeat_window_ms === 0) continue;
      // Sender, tags and lifetime are left out: a retry may work them out afresh.
      const { type, to, body, extras } = draft.content;
      const text = [type, to, body, { ...extras, ttlMs: undefined }, routeOf(draft) === SANDBOX];
      guard.#hashes.set(draft, shortHash(tx.hashingKey + draft.accountId + JSON.stringify(text)));
    }
    const rows = await tx.rowsBy("recent_texts", "hash", guard.#hashes.values());
    const ids = rows.map((row) => row.message_id);
    const messages = indexBy(await tx.rowsBy("messages", "id", ids), (message) => message.id);
    for (const { hash, message_id } of rows) guard.#latest.set(hash, messages.get(message_id));
    return guard;
  }

  /** The message that this draft repeats. */
  original(tx: Transaction, draft: Draft): Message | undefined {
    const hash = this.#hashes.get(draft);
    const latest = hash && this.#latest.get(hash);
    if (!latest || NOT_RECEIVED.has(latest.status)) return undefined;
    const windowMs = tx.account(draft.accountId).repeat_window_ms;
    return tx.nowMs < latest.created_at_ms + windowMs ? latest : undefined;
  }

  remember(tx: Transaction, draft: Draft, message: Message): void {
    const hash = this.#hashes.get(draft);
    if (!hash) return;
    const row = { hash, message_id: message.id };
    if (this.#latest.has(hash)) tx.update("recent_texts", row);
    else tx.insert("recent_texts", row);
    this.#latest.set(hash, message);
  }
}
