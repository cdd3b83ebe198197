import type Sqlite from "better-sqlite3";

/** New keys between two merges. With 64 slices, memory holds some 64,000 keys. */
const KEYS_PER_MERGE = 2000;

/** A hash is base64url, and its first character names its slice. */
const SLICE_NAMES = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

interface Slice {
  readonly name: string;
  /** Its keys up to this row id are in `key_index`. */
  indexedThrough: number;
  /** The row ids of the rest, by hash. */
  readonly unindexed: Map<string, number>;
}

/**
 * Finds idempotency keys by hash, without writing a random page for each.
 *
 * In an ordinary index every new key dirties a page of its own, which took two fifths of the
 * writer's time. So key rows are only appended, the newest are found through memory, and they
 * reach the `key_index` table one slice of the hash space at a time, many to a page.
 *
 * Memory is only a cache of rows in the table. `key_index_progress` says how far each slice is
 * indexed, and `catchUp` reads what lies beyond, be it from before a crash or from another process.
 * It may name a row that retention has deleted. Ids are never reused, so that finds nothing.
 * Use it only under the write lock, and discard it after a rollback.
 */
export class KeyIndex {
  readonly #slices: Map<string, Slice>;
  readonly #rowsAfter: Sqlite.Statement<[number], { id: number; hash: string }>;
  readonly #store: Sqlite.Statement<[string]>;
  readonly #isStored: Sqlite.Statement<[number]>;
  readonly #storeProgress: Sqlite.Statement<[string, number]>;
  #lastId: number;
  #lastMergeId: number;

  constructor(db: Sqlite.Database) {
    this.#rowsAfter = db.prepare("select id, hash from idempotency_keys where id > ? order by id");
    // A slice's rows lie on as many pages, so only those that may have been deleted are looked up.
    this.#store = db.prepare(
      `insert or replace into key_index select key, value from json_each(?)
      where value > (select last_key_id from key_index_deletions)
        or exists (select 1 from idempotency_keys where idempotency_keys.id = value)`,
    );
    this.#isStored = db.prepare("select 1 from idempotency_keys where id = ?");
    this.#storeProgress = db.prepare("insert or replace into key_index_progress values (?, ?)");

    const progress = db
      .prepare<[string], number>("select key_id from key_index_progress where slice = ?")
      .pluck();
    const slices = [...SLICE_NAMES].map((name) => ({
      name,
      indexedThrough: progress.get(name) ?? 0,
      unindexed: new Map(),
    }));
    this.#slices = new Map(slices.map((slice) => [slice.name, slice]));
    this.#lastId = Math.min(...slices.map((slice) => slice.indexedThrough));
    this.#lastMergeId = Math.max(...slices.map((slice) => slice.indexedThrough));
  }

  catchUp(): void {
    for (const { id, hash } of this.#rowsAfter.iterate(this.#lastId)) {
      const slice = this.#sliceOf(hash);
      if (id > slice.indexedThrough) slice.unindexed.set(hash, id);
      this.#lastId = id;
    }
  }

  findUnindexed(hash: string): number | undefined {
    return this.#sliceOf(hash).unindexed.get(hash);
  }

  /** Notes a row that was just appended. */
  add(hash: string, id: number): void {
    const { unindexed } = this.#sliceOf(hash);
    const earlier = unindexed.get(hash);
    if (earlier !== undefined && this.#isStored.get(earlier))
      throw new Error("a key was stored twice");
    unindexed.set(hash, id);
    this.#lastId = id;
    if (id - this.#lastMergeId >= KEYS_PER_MERGE) this.#mergeStalestSlice();
  }

  #mergeStalestSlice(): void {
    const slice = [...this.#slices.values()].reduce((a, b) =>
      b.indexedThrough < a.indexedThrough ? b : a,
    );
    const entries = [...slice.unindexed.keys()]
      .sort()
      .map((hash) => `"${hash}":${slice.unindexed.get(hash)}`);
    this.#store.run(`{${entries}}`);
    this.#storeProgress.run(slice.name, this.#lastId);
    slice.unindexed.clear();
    slice.indexedThrough = this.#lastId;
    this.#lastMergeId = this.#lastId;
  }

  #sliceOf(hash: string): Slice {
    const slice = this.#slices.get(hash.charAt(0));
    if (!slice) throw new Error("a key's hash is not base64url");
    return slice;
  }
}
