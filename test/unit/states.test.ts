import * as fc from "fast-check";
import { expect, test } from "vitest";
import { standingOf, supersedes } from "../../src/messages/states.ts";
import { RUNS, SEED } from "../support/hostile.ts";

const SETTINGS = { seed: SEED, numRuns: 50 * RUNS };
const EVIDENCE = ["sent", "undelivered", "delivered", "read"];

/** One attempt has at most one refusal, and any other news any number of times. */
const newsOfAttempt = fc
  .tuple(
    fc.array(fc.constantFrom("unknown", ...EVIDENCE), { maxLength: 4 }),
    fc.option(fc.constantFrom("unavailable", "rejected")),
  )
  .map(([news, refusal]) => (refusal ? [...news, refusal] : news));
const histories = fc.array(newsOfAttempt, { maxLength: 3 });
const rulings = fc.option(
  fc.record({
    kind: fc.constantFrom("sent", "failed", "resend", "cancelled", "expired", "skipped"),
    after_attempt: fc.nat(3),
    code: fc.constant(null),
  }),
  { nil: undefined },
);

const attemptsOf = (history) =>
  history.map((news, index) => ({
    number: index + 1,
    error_code: null,
    outcome: news.reduce((held, report) => (supersedes(report, held) ? report : held), "open"),
  }));

test("news in any order, and twice, leads to the same standing", async () => {
  const reordered = (history) =>
    fc.tuple(
      ...history.map((news) =>
        fc.shuffledSubarray([...news, ...news], { minLength: 2 * news.length }),
      ),
    );
  const pairs = histories.chain((history) => fc.tuple(fc.constant(history), reordered(history)));
  await fc.assert(
    fc.property(pairs, rulings, ([history, other], ruling) => {
      expect(standingOf(attemptsOf(other).reverse(), ruling)).toEqual(
        standingOf(attemptsOf(history), ruling),
      );
    }),
    SETTINGS,
  );
});

test("with evidence of sending, no ruling queues a message again or makes it free", async () => {
  await fc.assert(
    fc.property(
      histories,
      fc.constantFrom("sent", "delivered", "read"),
      rulings,
      (history, evidence, ruling) => {
        const { status, owes } = standingOf(
          attemptsOf([
            [evidence],
            ...history.map((news) => news.filter((one) => one !== "undelivered")),
          ]),
          ruling,
        );
        expect([owes, status]).toEqual(["price", expect.toBeOneOf(["sent", "delivered", "read"])]);
      },
    ),
    SETTINGS,
  );
});

test("what may have been sent is queued only after a person's resend", async () => {
  await fc.assert(
    fc.property(fc.nat(3), rulings, (refusals, ruling) => {
      const attempts = attemptsOf([...Array(refusals).fill(["unavailable"]), ["unknown"]]);
      const isResent = ruling?.kind === "resend" && ruling.after_attempt >= attempts.length;
      expect(standingOf(attempts, ruling).status === "queued").toBe(isResent);
    }),
    SETTINGS,
  );
});

test("what no provider can have taken never owes its price", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.constantFrom(["unavailable"], ["rejected"], [])),
      rulings,
      (history, ruling) => {
        const { status, owes } = standingOf(attemptsOf(history), ruling);
        expect(owes).toBe(status === "queued" || status === "sending" ? "reservation" : "nothing");
      },
    ),
    SETTINGS,
  );
});
