import { type Caller, loadStanding } from "../accounts/authenticator.ts";
import type { Database } from "../db/database.ts";
import { isMovingAway } from "../db/gap.ts";
import { CommitUnknownError, type Operation } from "../db/group-commit.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Answer, type BoundKey, KeyBook, type KeyedResult } from "../idempotency/keys.ts";
import { type IN_PROGRESS, RunningKeys } from "../idempotency/running-keys.ts";
import { noteMistake } from "./mistakes.ts";

/** What judges one kind of request, such as the `Outbox`. */
export interface Desk<Input, Verdict> {
  admit(tx: Transaction, input: Input, keyHash: string | null, keys: KeyBook): Verdict;
}

export interface KeyedRequest<Input, Verdict> {
  readonly caller: Caller;
  readonly key: BoundKey | undefined;
  /** For a batch: each item's own key, if it has one. */
  readonly itemKeys?: readonly (BoundKey | undefined)[];
  /** For a batch: how many it holds. */
  readonly sends?: number;
  readonly input: Input;
  /** Words the verdict for the caller's API. It runs in the transaction, which stores it. */
  answer(verdict: Verdict, nowMs: number): Answer;
}

type Decision =
  | KeyedResult
  | { readonly kind: "revoked" }
  | { readonly kind: "key_required" }
  | { readonly kind: "held" };

export type IntakeResult =
  | Decision
  | typeof IN_PROGRESS
  | { readonly kind: "overloaded" }
  | { readonly kind: "outcome_unknown"; readonly messageId?: string; readonly cause: Error };

export type KeyedOperation<Input, Verdict> = Operation<
  KeyedRequest<Input, Verdict>,
  [Awaited<ReturnType<typeof loadStanding>>, KeyBook, Desk<Input, Verdict>],
  Decision
>;

/**
 * Puts a desk behind the caller's key. The key comes before every rule: callers answer a 402 or
 * 429 with a new key, so giving one to the retry of an accepted send would make them send it twice.
 */
export function keyed<Input, Verdict>(
  loadDesk: (
    reader: Reader,
    inputs: readonly Input[],
    locked: Promise<Transaction>,
  ) => Promise<Desk<Input, Verdict>>,
  /** What only stops or erases may be redone while a restored database waits for its operator. */
  { does }: { readonly does: "send" | "check" | "stop" },
): KeyedOperation<Input, Verdict> {
  return {
    accountsOf: (request) => [request.caller.accountId],
    sizeOf: (request) => request.sends ?? 1,

    load(reader, requests, locked) {
      const callers = requests.map((request) => request.caller);
      const keys = requests.map((request) => request.key);
      for (const { itemKeys } of requests) if (itemKeys) keys.push(...itemKeys);
      const inputs = requests.map((request) => request.input);
      return Promise.all([
        loadStanding(reader, callers),
        KeyBook.load(reader, keys),
        loadDesk(reader, inputs, locked),
      ]);
    },

    apply(tx, requests, [stands, keys, desk]) {
      const decisions = requests.map(({ caller, key, itemKeys, input, answer }): Decision => {
        if (!stands(caller, tx.nowMs)) return { kind: "revoked" };
        if (tx.gap && (does !== "stop" || isMovingAway(tx.gap))) return { kind: "held" };
        const { accountId } = caller;
        tx.credentialId = caller.credentialId;
        if (does === "send" && !(key ?? itemKeys?.every(Boolean))) {
          noteMistake(tx, { kind: "unkeyed", accountId });
          if (tx.account(accountId).requires_key) return { kind: "key_required" };
        }
        return keys.once(tx, key, () =>
          answer(desk.admit(tx, input, key?.hash ?? null, keys), tx.nowMs),
        );
      });
      tx.credentialId = null;
      return decisions;
    },
  };
}

export interface IntakeOptions {
  /** How long a duplicate waits for the request that holds its key. */
  readonly duplicateWaitMs: number;
  /** Sends that may wait for the database before more are turned away. */
  readonly maxPending: number;
}

/** Takes keyed requests: key, rules, funds, message and answer in one transaction. */
export class Intake {
  readonly #db: Database;
  readonly #maxPending: number;
  readonly #runningKeys: RunningKeys;
  #pending = 0;

  constructor(db: Database, options: IntakeOptions) {
    this.#db = db;
    this.#maxPending = options.maxPending;
    this.#runningKeys = new RunningKeys(options.duplicateWaitMs);
  }

  get isFull(): boolean {
    return this.#pending >= this.#maxPending;
  }

  /** Throws a `DatabaseError` only when nothing was written. */
  async take<Input, Verdict>(
    operation: KeyedOperation<Input, Verdict>,
    request: KeyedRequest<Input, Verdict>,
  ): Promise<IntakeResult> {
    if (this.isFull) return { kind: "overloaded" };
    const sends = request.sends ?? 1;
    this.#pending += sends;
    try {
      return await this.#runningKeys.watch(request.key, this.#db.submit(operation, request));
    } catch (error) {
      if (!(error instanceof CommitUnknownError)) throw error;
      const decision = error.output as Decision | undefined;
      const messageId = decision && "answer" in decision ? decision.answer.messageId : undefined;
      return { kind: "outcome_unknown", messageId, cause: error };
    } finally {
      this.#pending -= sends;
    }
  }
}
