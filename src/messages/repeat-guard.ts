import { SANDBOX } from "../accounts/routes.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";
import { shortHash } from "../support/hash.ts";
import { extrasOf } from "./content.ts";
import type { Draft } from "./draft.ts";
import type { Message } from "./message.ts";
import { NOT_RECEIVED } from "./states.ts";

/** Catches a caller that makes a fresh key for each retry, on the accounts that ask for it. */
export class RepeatGuard {
  readonly #hashes = new Map<Draft, readonly string[]>();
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
      const isSandbox = routeOf(draft) === SANDBOX;
      // One hash leaves the schedule out too. The other keeps it, as one text may have several.
      const hashes = [...new Set([extras.sendAtMs, undefined])].map((sendAtMs) => {
        const text = [type, to, body, { ...extras, ttlMs: undefined, sendAtMs }, isSandbox];
        return shortHash(tx.hashingKey + draft.accountId + JSON.stringify(text));
      });
      guard.#hashes.set(draft, hashes);
    }
    const rows = await tx.rowsBy("recent_texts", "hash", [...guard.#hashes.values()].flat());
    const ids = rows.map((row) => row.message_id);
    const messages = indexBy(await tx.rowsBy("messages", "id", ids), (message) => message.id);
    for (const { hash, message_id } of rows) guard.#latest.set(hash, messages.get(message_id));
    return guard;
  }

  /** The message that this draft repeats. */
  original(tx: Transaction, draft: Draft): Message | undefined {
    const isRepeated = (earlier: Message | undefined) => {
      if (!earlier || NOT_RECEIVED.includes(earlier.status)) return false;
      const windowMs = tx.account(draft.accountId).repeat_window_ms;
      const dueAtMs = draft.content.extras.sendAtMs ?? tx.nowMs;
      const apartMs = Math.abs(dueAtMs - (extrasOf(earlier).sendAtMs ?? earlier.created_at_ms));
      return Math.max(apartMs, tx.nowMs - earlier.created_at_ms) < windowMs;
    };
    return this.#hashes
      .get(draft)
      ?.map((hash) => this.#latest.get(hash))
      .find(isRepeated);
  }

  remember(tx: Transaction, draft: Draft, message: Message): void {
    for (const hash of this.#hashes.get(draft) ?? []) {
      const row = { hash, message_id: message.id };
      if (this.#latest.has(hash)) tx.update("recent_texts", row);
      else tx.insert("recent_texts", row);
      this.#latest.set(hash, message);
    }
  }
}
