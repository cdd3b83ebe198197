import { type Clock, realClock } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";
import type { AnyRow, Engine, Snapshot, Statement } from "./engine.ts";
import { GroupCommitter, type Operation } from "./group-commit.ts";
import { migrate } from "./migrate.ts";
import { Reader } from "./reader.ts";
import { Listeners } from "./topics.ts";
import type { Transaction } from "./transaction.ts";

export interface DatabaseOptions {
  /** Whether a missing database is made, or is taken for a mistyped name. */
  readonly create: boolean;
  /** Refuses an older schema, rather than migrate it. */
  readonly asItIs?: boolean;
  readonly clock?: Clock;
  /** Set by a server, which must answer. A command's reads take as long as they need. */
  readonly readTimeoutMs?: number;
}

export const isPostgresUrl = (location: string) => /^postgres(ql)?:\/\//i.test(location);

/** Opens a SQLite file or a `postgres://` URL, and brings its schema up to date. */
export async function openDatabase(location: string, options: DatabaseOptions): Promise<Database> {
  const engine = isPostgresUrl(location)
    ? (await import("./postgres/engine.ts")).openPostgres(location, options.readTimeoutMs)
    : (await import("./sqlite/engine.ts")).openSqlite(location, options.create);
  const clock = options.clock ?? realClock;
  const unmigrated = new Database(engine, clock, "");
  try {
    await engine.checkSettings?.();
    await migrate(unmigrated, options);
    const [hashingKey] = await unmigrated.rowsBy("secrets", "name", ["hashing_key"]);
    // With another key no opt-out would be found, and everyone who said STOP would be texted.
    if (!hashingKey) throw new InputError("--database: its hashing key is gone. Restore a backup.");
    return new Database(engine, clock, hashingKey.value);
  } catch (error) {
    await unmigrated.close();
    throw error;
  }
}

interface Work {
  readonly accountIds: readonly number[];
  run(tx: Transaction): unknown;
}

const doWork: Operation<Work, void, unknown> = {
  accountsOf: (work) => work.accountIds,
  load: async () => {},
  async apply(tx, works) {
    const outputs = [];
    for (const work of works) outputs.push(await work.run(tx));
    return outputs;
  },
};

/** Reads see committed data. Every write goes through the group committer. */
export class Database extends Reader {
  readonly clock: Clock;
  readonly listeners = new Listeners();
  readonly #engine: Engine;
  readonly #committer: GroupCommitter;

  constructor(engine: Engine, clock: Clock, hashingKey: string) {
    super({ dialect: engine.dialect, hashingKey });
    this.clock = clock;
    this.#engine = engine;
    this.#committer = new GroupCommitter(engine, this);
  }

  override run(statement: Statement): Promise<AnyRow[]> {
    return this.#engine.read(statement);
  }

  snapshot(): Promise<Snapshot> {
    return this.#engine.snapshot();
  }

  async nowMs(): Promise<number> {
    const [time] = await this.run(this.dialect.clock);
    return Number(time?.now_ms) + this.clock.offsetMs;
  }

  /** For busy paths: inputs that arrive together are loaded and written together. */
  submit<Input, Loaded, Output>(
    operation: Operation<Input, Loaded, Output>,
    input: Input,
  ): Promise<Output> {
    return this.#committer.submit(operation, input);
  }

  /** For occasional writes. `run` may be called again, and must not wait for the outside world. */
  transaction<Output>(
    accountIds: readonly number[],
    run: (tx: Transaction) => Output | Promise<Output>,
  ): Promise<Output> {
    return this.submit(doWork, { accountIds, run }) as Promise<Output>;
  }

  async close(): Promise<void> {
    await this.#committer.idle();
    await this.#engine.close();
  }
}
