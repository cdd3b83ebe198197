import type { Database } from "../db/database.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Topic } from "../db/topics.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";
import { shortHash } from "../support/hash.ts";

/** How one family of operations treats its keys. */
export interface KeyPolicy {
  /** Within an account, keys clash only inside one scope. */
  readonly scope: string;
  /** Counted from first use. */
  readonly keepMs: number;
  /** Whether a refusal is replayed like a success, or leaves the key free. */
  readonly storesRefusals: boolean;
}

/** A caller's key, tied to the request that came with it. Neither can be read back from it. */
export interface BoundKey {
  readonly policy: KeyPolicy;
  readonly accountId: number;
  readonly hash: string;
  readonly fingerprint: string;
}

/** What the caller is told, ready for the wire, so that a replay is the same byte for byte. */
export interface Answer {
  readonly status: number;
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly messageId?: string;
  /** The ids of what else it tells of a person, so that erasing them finds it. */
  readonly mentions?: readonly string[];
}

/** A request came under a key that has an answer. */
export const KEY_REUSED: Topic<{
  readonly credentialId: string;
  readonly isConflict: boolean;
  readonly prior: Row<"idempotency_keys">;
  readonly nowMs: number;
}> = { name: "key reused" };

export type KeyedResult =
  | { readonly kind: "first"; readonly answer: Answer }
  | { readonly kind: "replay"; readonly answer: Answer }
  | { readonly kind: "conflict" };

/** `request` must be normalised: two requests are the same when their JSON is. */
export function bindKey(
  policy: KeyPolicy,
  accountId: number,
  key: string,
  request: unknown,
): BoundKey {
  const hash = hashKey(policy, accountId, key);
  return { policy, accountId, hash, fingerprint: shortHash(hash + JSON.stringify(request)) };
}

/** The answer stored under a key. It takes the account's lock, so it waits for a running send. */
export function findAnswer(db: Database, policy: KeyPolicy, accountId: number, key: string) {
  return db.transaction([accountId], async (tx): Promise<Answer | undefined> => {
    const [row] = await tx.rowsBy("idempotency_keys", "hash", [hashKey(policy, accountId, key)]);
    return row && row.expires_at_ms > tx.nowMs ? answerOf(row) : undefined;
  });
}

/** The keys of one transaction. Their accounts must be locked before it is loaded. */
export class KeyBook {
  readonly #rows: Map<string, Row<"idempotency_keys">>;

  private constructor(rows: readonly Row<"idempotency_keys">[]) {
    this.#rows = indexBy(rows, (row) => row.hash);
  }

  static async load(reader: Reader, keys: readonly (BoundKey | undefined)[]): Promise<KeyBook> {
    const hashes = keys.filter((key) => key !== undefined).map((key) => key.hash);
    return new KeyBook(await reader.rowsBy("idempotency_keys", "hash", hashes));
  }

  /** The answer under the key, whatever request it was for. */
  stored(tx: Transaction, key: BoundKey): Answer | undefined {
    const row = this.#rows.get(key.hash);
    return row && row.expires_at_ms > tx.nowMs ? answerOf(row) : undefined;
  }

  /** Calls `perform` unless the key has an answer, and stores its answer with what it wrote. */
  once(tx: Transaction, key: BoundKey | undefined, perform: () => Answer): KeyedResult {
    if (!key) return { kind: "first", answer: perform() };

    const prior = this.#rows.get(key.hash);
    if (prior && prior.expires_at_ms > tx.nowMs) {
      const { credentialId, nowMs } = tx;
      const isConflict = (prior.fingerprint ?? key.fingerprint) !== key.fingerprint;
      if (credentialId) tx.announce(KEY_REUSED, { credentialId, isConflict, prior, nowMs });
      return isConflict ? { kind: "conflict" } : { kind: "replay", answer: answerOf(prior) };
    }

    const account = tx.account(key.accountId);
    const { unsent_messages, reserved_micros } = account;
    const answer = perform();
    if (answer.status < 400 || key.policy.storesRefusals) {
      const row = {
        hash: key.hash,
        account_id: key.accountId,
        fingerprint: key.fingerprint,
        status: answer.status,
        headers: answer.headers ? JSON.stringify(answer.headers) : null,
        body: answer.body,
        message_id: answer.messageId ?? null,
        queued_messages: Math.max(0, account.unsent_messages - unsent_messages),
        reserved_micros: Math.max(0, account.reserved_micros - reserved_micros),
        expires_at_ms: Math.min(tx.nowMs + key.policy.keepMs, Number.MAX_SAFE_INTEGER),
      };
      // Never an upsert: should the lock ever fail us, a second insert is refused.
      if (prior) tx.update("idempotency_keys", row);
      else tx.insert("idempotency_keys", row);
      this.#rows.set(key.hash, row);
      for (const item_id of answer.mentions ?? []) {
        tx.insert("key_mentions", {
          item_id,
          key_hash: key.hash,
          expires_at_ms: row.expires_at_ms,
        });
      }
    }
    return { kind: "first", answer };
  }
}

export function hashKey(policy: Pick<KeyPolicy, "scope">, accountId: number, key: string): string {
  return shortHash(`${accountId}\n${policy.scope}\n${key}`);
}

function answerOf(row: Row<"idempotency_keys">): Answer {
  return {
    status: row.status,
    body: row.body,
    headers: row.headers === null ? undefined : JSON.parse(row.headers),
    messageId: row.message_id ?? undefined,
  };
}
