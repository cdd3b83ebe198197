import type { Clock } from "../support/clock.ts";
import { groupBy } from "../support/collections.ts";
import { DatabaseError, type Engine } from "./engine.ts";
import type { Reader } from "./reader.ts";
import type { Listeners } from "./topics.ts";
import { Transaction } from "./transaction.ts";

/**
 * A kind of write that takes many inputs at once. It may be run again with fewer of them, so it
 * must change nothing outside the transaction.
 */
export interface Operation<Input, Loaded, Output> {
  /** The accounts whose rows this input reads or writes. They are locked before `load`. */
  accountsOf(input: Input): readonly number[];
  /** How many ordinary inputs this one is worth. */
  sizeOf?(input: Input): number;
  /**
   * Reads what the inputs need. Its first reads travel with BEGIN. One that depends on the clock
   * or on an account waits for `locked`, and costs another round trip.
   */
  load(reader: Reader, inputs: readonly Input[], locked: Promise<Transaction>): Promise<Loaded>;
  /** Decides the inputs in order, each seeing the effects of those before it. One output each. */
  apply(tx: Transaction, inputs: readonly Input[], loaded: Loaded): Output[] | Promise<Output[]>;
}

/** COMMIT was not confirmed. `output` is what the input came to, if it did commit. */
export class CommitUnknownError<Output = unknown> extends DatabaseError {
  readonly output: Output;

  constructor(cause: DatabaseError, output: Output) {
    super("commit_unknown", cause.message);
    this.output = output;
  }
}

interface Job {
  readonly operation: Operation<unknown, unknown, unknown>;
  readonly input: unknown;
  readonly size: number;
  output: unknown;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

interface Committing extends Reader {
  readonly clock: Clock;
  readonly listeners: Listeners;
}

/**
 * Bounds how long one transaction holds its locks. It also keeps callers of batches from all
 * waiting on one commit, which would leave the event loop nothing to do meanwhile.
 */
const MAX_GROUP_SIZE = 400;

/**
 * Whatever arrives while one transaction runs shares the next, and with it one sync to disk.
 * There is no timer: a lone write starts at once.
 */
export class GroupCommitter {
  readonly #engine: Engine;
  readonly #db: Committing;
  readonly #waiting: Job[] = [];
  #draining: Promise<void> | undefined;

  constructor(engine: Engine, db: Committing) {
    this.#engine = engine;
    this.#db = db;
  }

  /** Settles only after COMMIT, so nothing learnt in the transaction leaves before it is safe. */
  submit<Input, Loaded, Output>(
    operation: Operation<Input, Loaded, Output>,
    input: Input,
  ): Promise<Output> {
    return new Promise((resolve, reject) => {
      const size = operation.sizeOf?.(input) ?? 1;
      this.#waiting.push({ operation, input, size, output: undefined, resolve, reject });
      this.#draining ??= this.#drain();
      // Else the running group's reads sit unheard until every ready socket has been parsed, and
      // the two threads take turns instead of overlapping.
      if (size > 1 || this.#waiting.length % 16 === 1) this.#engine.collect?.();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // Lets the rest of this turn's sockets be read, so that they join the first group.
    await new Promise(setImmediate);
    while (this.#waiting.length > 0) await this.#settle(this.#nextGroup());
    this.#draining = undefined;
  }

  #nextGroup(): Job[] {
    let size = 0;
    const fullAt = this.#waiting.findIndex((job) => {
      size += job.size;
      return size >= MAX_GROUP_SIZE;
    });
    return this.#waiting.splice(0, fullAt + 1 || this.#waiting.length);
  }

  async #settle(group: readonly Job[]): Promise<void> {
    try {
      await this.#transact(group);
      for (const job of group) job.resolve(job.output);
    } catch (error) {
      if (error instanceof DatabaseError && error.fault === "commit_unknown") {
        for (const job of group) job.reject(new CommitUnknownError(error, job.output));
      } else if (
        group.length === 1 ||
        (error instanceof DatabaseError && error.fault === "unavailable")
      ) {
        for (const job of group) job.reject(error);
      } else {
        // Something in the group is at fault. Halving finds it, and spares its neighbours.
        const half = Math.ceil(group.length / 2);
        await this.#settle(group.slice(0, half));
        await this.#settle(group.slice(half));
      }
    }
  }

  async #transact(group: readonly Job[]): Promise<void> {
    const accountIds = new Set<number>();
    for (const job of group)
      for (const id of job.operation.accountsOf(job.input)) accountIds.add(id);

    const tx = new Transaction(this.#db, await this.#engine.writer());
    try {
      let locked: Promise<Transaction> | undefined;
      for (const [operation, jobs] of groupBy(group, (job) => job.operation)) {
        const inputs = jobs.map((job) => job.input);
        locked ??= tx.begin([...accountIds], this.#db.clock).then(() => tx);
        const [, loaded] = await Promise.all([locked, operation.load(tx, inputs, locked)]);
        const outputs = await operation.apply(tx, inputs, loaded);
        jobs.forEach((job, index) => {
          job.output = outputs[index];
        });
      }
      await tx.commit();
    } catch (error) {
      await tx.abandon();
      throw error;
    }
    this.#db.listeners.tell(tx.announcements);
  }
}
