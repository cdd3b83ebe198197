import { expect, test } from "vitest";
import { openDatabase } from "../../src/db/database.ts";
import { bindKey, KeyBook } from "../../src/idempotency/keys.ts";
import { DAY, tally, times } from "../support/helpers.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const policy = { scope: "test", keepMs: DAY, storesRefusals: false };

/** Uses the keys `from` up to `to` in one transaction, and counts what became of them. */
function use(db, accountId, from, to, { status = 200, thenFail = false, under = policy } = {}) {
  const keys = times(to - from, (n) => bindKey(under, accountId, `key-${from + n}`, "same"));
  return db.transaction([accountId], async (tx) => {
    const book = await KeyBook.load(tx, keys);
    const kinds = keys.map((key) => book.once(tx, key, () => ({ status, body: "{}" })).kind);
    if (thenFail) await KeyBook.load(tx, keys).then(() => Promise.reject(new Error("failed")));
    return tally(kinds);
  });
}

// SQLite's key index comes round to its first slice again after 128,000 keys.
const TOTAL = onPostgres ? 10_000 : 140_000;
const STEP = 1000;

test("keys are found whichever connection stored them, across rollbacks and restarts", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 0 });
  const open = () => openDatabase(system.database.location, { create: false });
  let other = await open();

  for (let from = 0; from < TOTAL; from += STEP) {
    const [writer, checker] = from % (3 * STEP) ? [system.db, other] : [other, system.db];
    if (from % (7 * STEP) === 0) {
      const failing = use(writer, acme.id, from, from + 3 * STEP, { thenFail: true });
      await expect(failing).rejects.toThrow("failed");
    }
    expect(await use(writer, acme.id, from, from + STEP)).toEqual({ first: STEP });
    expect(await use(checker, acme.id, from, from + 50)).toEqual({ replay: 50 });
    if (from % (45 * STEP) === 0) {
      await other.close();
      other = await open();
    }
  }
  await other.close();
  other = await open();

  for (const db of [system.db, other]) {
    for (let from = 0; from < TOTAL; from += 10 * STEP) {
      expect(await use(db, acme.id, from, from + 10 * STEP)).toEqual({ replay: 10 * STEP });
    }
  }
  await other.close();
  system.advance(2 * DAY);
  expect(await use(system.db, acme.id, 0, STEP)).toEqual({ first: STEP });
  expect(await use(system.db, acme.id, 0, STEP)).toEqual({ replay: STEP });
});

test("a policy sets the scope of its keys, and whether a refusal uses one up", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 0 });
  const once = (options) => use(system.db, acme.id, 0, 1, options);

  expect(await once({ status: 422 })).toEqual({ first: 1 });
  expect(await once()).toEqual({ first: 1 });
  expect(await once()).toEqual({ replay: 1 });
  expect(await once({ under: { ...policy, scope: "other" } })).toEqual({ first: 1 });
});

test.skipIf(onPostgres)(
  "a key that is deleted before it is indexed leaves nothing in the index",
  async () => {
    const { system, acme } = await startWithAccount({ nodeCount: 0 });
    await use(system.db, acme.id, 0, STEP);
    await system.database.sql("delete from idempotency_keys where id % 2 = 0");
    await use(system.db, acme.id, STEP, 7 * STEP);

    const [{ indexed, kept }] = await system.database.sql(
      "select count(*) as indexed, count(id) as kept from key_index left join idempotency_keys on id = key_id",
    );
    expect(indexed).toBeGreaterThan(0);
    expect(kept).toBe(indexed);
  },
);
