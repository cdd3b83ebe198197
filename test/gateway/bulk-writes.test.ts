import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SEED } from "../support/hostile.ts";
import { startWithAccount } from "../support/system.ts";

// Few values, so that a column is often the same in every row, and often in all but one.
const text = fc.constantFrom("", "null", "$[0]", '{"a":1}', "1e3", "007", "\\u0041'\n", "é😀");
const columns = fc.record({
  key_hash: text,
  credential_id: text,
  message_id: fc.option(text, { freq: 2 }),
  kind: fc.constant("replay"),
  times: fc.constantFrom(0, -1, Number.MAX_SAFE_INTEGER),
  created_at_ms: fc.constant(1),
});
const inAnyOrder = fc
  .tuple(columns, fc.boolean())
  .map(([row, turn]) => (turn ? Object.fromEntries(Object.entries(row).reverse()) : row));

test(`rows that are written together each keep their own values (seed ${SEED})`, async () => {
  const { system } = await startWithAccount({ nodeCount: 0 });
  let made = 0;
  const property = fc.asyncProperty(
    fc.array(inAnyOrder, { minLength: 1, maxLength: 4 }),
    async (given) => {
      const rows = given.map((row) => ({ ...row, id: `try_${1000 + made++}` }));
      const ids = rows.map(({ id }) => id);
      const stored = await system.db.transaction([], (tx) => {
        for (const row of rows) tx.insert("retries", row);
        return tx.rowsBy("retries", "id", ids);
      });
      expect(stored.toSorted((a, b) => (a.id < b.id ? -1 : 1))).toEqual(rows);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 150 });
});

test("changes that are written together each reach their own row", async () => {
  const { system } = await startWithAccount({ nodeCount: 0 });
  await system.db.transaction([], (tx) => {
    for (const id of "abcd") tx.insert("meters", { id, resets_at_ms: 0, used: 0 });
  });
  await system.db.transaction([], (tx) => {
    tx.update("meters", { id: "a", resets_at_ms: 5, used: 1 });
    tx.update("meters", { id: "b", resets_at_ms: 5, used: 2 });
    tx.update("meters", { id: "c", used: 3 });
    tx.update("meters", { id: "a", used: 4 });
  });

  expect(await system.database.sql("select * from meters order by id")).toEqual([
    { id: "a", resets_at_ms: 5, used: 4 },
    { id: "b", resets_at_ms: 5, used: 2 },
    { id: "c", resets_at_ms: 0, used: 3 },
    { id: "d", resets_at_ms: 0, used: 0 },
  ]);
});
