import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nextAnniversaryMs } from "../../src/billing/calendar.ts";
import { formatDollars, parseDollars } from "../../src/billing/money.ts";

test("dollars are read exactly", () => {
  const typed = ["25", " $25.10 ", ".5", "0.000001", "999999999.999999"];
  expect(typed.map(parseDollars)).toEqual([25e6, 25_100_000, 500_000, 1, 999_999_999_999_999]);
});

test.for(["", "0", "-5", "1,000", "1e3", "0.0000001", "1000000000", "five"])(
  "%j is not an amount",
  (typed) => expect(() => parseDollars(typed)).toThrow("not an amount"),
);

test("an amount reads back as it was shown", async () => {
  expect([0, -4500, 25e6].map(formatDollars)).toEqual(["$0.00", "-$0.0045", "$25.00"]);
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e15 - 1 }), (micros) => {
      expect(parseDollars(formatDollars(micros))).toBe(micros);
    }),
    { seed: 81 },
  );
});

test.for([
  ["2030-01-15T10:00Z", "2030-01-15T10:00Z", "2030-02-15T10:00Z"],
  ["2030-01-15T10:00Z", "2030-03-15T09:59Z", "2030-03-15T10:00Z"],
  ["2030-01-31T10:00Z", "2030-02-01T00:00Z", "2030-02-28T10:00Z"],
  ["2030-01-31T10:00Z", "2030-02-28T11:00Z", "2030-03-31T10:00Z"],
  ["2030-01-30T10:00Z", "2031-12-31T00:00Z", "2032-01-30T10:00Z"],
])("opened %s, the period that holds %s ends %s", ([opened, now, end]) => {
  expect(nextAnniversaryMs(Date.parse(opened), Date.parse(now))).toBe(Date.parse(end));
});
