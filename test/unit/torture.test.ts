import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../../torture/checker.ts";
import { PLANTS } from "../../torture/plants.ts";

const read = (pattern) =>
  globSync(join(import.meta.dirname, "../..", pattern))
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");

test("the run imports nothing of the product, and its checker nothing at all", () => {
  expect(read("torture/*.ts")).not.toMatch(/from "\.\.\/(src|client)\//);
  expect(read("torture/checker.ts")).not.toMatch(/^import /m);
});

test("every planted fault still finds its place in the built code", () => {
  const built = read("dist/**/*.js");
  const edits = Object.values(PLANTS).flatMap(({ edits }) => edits);
  expect(edits.filter(([from]) => !built.includes(from))).toEqual([]);
});

/** One text that was accepted, sent and paid for, with these changes. */
function evidenceWith({
  intent,
  delivery,
  row,
  account,
  rows = 1,
  events = " message.sent ",
  verdict,
  ...rest
}) {
  const to = "+14152000000";
  const message = {
    id: "msg_1",
    to,
    type: "SMS",
    status: "SENT",
    errorCode: null,
    chargedMicros: 4500,
    ...row,
  };
  const messages = Array(rows).fill(message);
  return {
    workload: {
      intents: [{ to, isAccepted: true, id: "msg_1", ...intent }],
      topUps: [],
      splitKeys: [],
      stuckKeys: [],
    },
    world: {
      deliveries: new Map([[to, { copies: 1, ...delivery }]]),
      events: new Map([["msg_1", events]]),
    },
    decisions: new Map([[to, verdict]]),
    report: {
      audit: { ok: true },
      accounts: [
        {
          messages,
          balanceMicros: 0 - rows * message.chargedMicros,
          reservedMicros: 0,
          ...account,
        },
      ],
    },
    unknownBound: 1,
    crashes: [],
    ...rest,
  };
}

test.for([
  [[], {}],
  [[], { delivery: { copies: 2 }, verdict: "resend" }],
  [["keys"], { rows: 2 }],
  [["keys"], { intent: { id: "msg_2" } }],
  [["duplicates"], { delivery: { copies: 2 } }],
  [["duplicates"], { delivery: { copies: 3 }, verdict: "resend" }],
  [["losses"], { rows: 0 }],
  [["losses"], { delivery: { copies: 0 }, row: { chargedMicros: 0 } }],
  [["forbidden"], { intent: { forbiddenBy: "a cancel" } }],
  [["statuses"], { delivery: { receipt: "delivered" } }],
  [["ledger"], { row: { chargedMicros: 9000 } }],
  [["ledger"], { account: { balanceMicros: -4499 } }],
  [["ledger"], { account: { reservedMicros: 1 } }],
  [["webhooks"], { events: " message.unknown " }],
  [["unknowns"], { row: { status: "UNKNOWN" }, events: " message.unknown ", unknownBound: 0 }],
  [["crashes"], { crashes: ["last words"] }],
])("the checker finds %j in %j", ([expected, changes]) => {
  const { violations } = check(evidenceWith(changes));
  expect(Object.keys(violations).filter((name) => violations[name].length > 0)).toEqual(expected);
});
