import { type Caller, loadUnrevoked } from "../accounts/credentials.ts";
import type { Database } from "../db/database.ts";
import { CommitUnknownError, type Operation } from "../db/group-commit.ts";
import { type Answer, type BoundKey, KeyBook, type KeyedResult } from "../idempotency/keys.ts";
import { type IN_PROGRESS, RunningKeys } from "../idempotency/running-keys.ts";
import type { Draft } from "./draft.ts";
import { type Message, Outbox, type Refusal } from "./outbox.ts";

export interface SendRequest {
  readonly caller: Caller;
  readonly key: BoundKey | undefined;
  readonly draft: Draft;
  /** Words the verdict for the caller's API. It runs in the transaction, which stores it. */
  answer(verdict: Message | Refusal, nowMs: number): Answer;
}

export type SendResult =
  | Decision["result"]
  | typeof IN_PROGRESS
  | { readonly kind: "overloaded" }
  | { readonly kind: "outcome_unknown"; readonly messageId?: string; readonly cause: Error };

interface Decision {
  readonly result: KeyedResult | { readonly kind: "revoked" };
  readonly queued?: Message;
}

// The key comes before every rule. Callers answer a 402 or 429 with a new key, so giving one to
// the retry of an accepted send would make them send it twice.
const decideSends: Operation<SendRequest, [Set<string>, KeyBook, Outbox], Decision> = {
  accountsOf: (request) => [request.caller.accountId],

  load(reader, requests) {
    const callers = requests.map((request) => request.caller);
    const keys = requests.map((request) => request.key);
    const drafts = requests.map((request) => request.draft);
    return Promise.all([
      loadUnrevoked(reader, callers),
      KeyBook.load(reader, keys),
      Outbox.load(reader, drafts),
    ]);
  },

  apply: (tx, requests, [unrevoked, keys, outbox]) =>
    requests.map((request) => {
      if (!unrevoked.has(request.caller.credentialId)) return { result: { kind: "revoked" } };
      let queued: Message | undefined;
      const result = keys.once(tx, request.key, () => {
        const verdict = outbox.admit(tx, request.draft);
        if ("id" in verdict) queued = verdict;
        return request.answer(verdict, tx.nowMs);
      });
      return { result, queued };
    }),
};

export interface IntakeOptions {
  /** How long a duplicate waits for the request that holds its key. */
  readonly duplicateWaitMs: number;
  /** Sends that may wait for the database before more are turned away. */
  readonly maxPending: number;
  onQueued(message: Message): void;
}

/** Accepts sends: key, rules, funds, message and answer in one transaction. */
export class Intake {
  readonly #db: Database;
  readonly #options: IntakeOptions;
  readonly #runningKeys: RunningKeys;
  #pending = 0;

  constructor(db: Database, options: IntakeOptions) {
    this.#db = db;
    this.#options = options;
    this.#runningKeys = new RunningKeys(options.duplicateWaitMs);
  }

  /** Throws a `DatabaseError` only when nothing was written. */
  async send(request: SendRequest): Promise<SendResult> {
    if (this.#pending >= this.#options.maxPending) return { kind: "overloaded" };
    this.#pending += 1;
    try {
      const decided = this.#db.submit(decideSends, request);
      const decision = await this.#runningKeys.watch(request.key, decided);
      if (!("result" in decision)) return decision;
      if (decision.queued) this.#options.onQueued(decision.queued);
      return decision.result;
    } catch (error) {
      if (!(error instanceof CommitUnknownError)) throw error;
      const result = (error.output as Decision | undefined)?.result;
      const messageId = result && "answer" in result ? result.answer.messageId : undefined;
      return { kind: "outcome_unknown", messageId, cause: error };
    } finally {
      this.#pending -= 1;
    }
  }
}
