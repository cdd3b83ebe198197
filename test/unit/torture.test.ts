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
  strangers = [],
  moreRows = [],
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
  const messages = [
    ...Array(rows).fill(message),
    ...moreRows.map((more) => ({ ...message, id: "msg_9", chargedMicros: 0, ...more })),
  ];
  return {
    workload: {
      intents: [{ to, isAccepted: true, id: "msg_1", ...intent }],
      topUps: [],
      splitKeys: [],
      stuckKeys: [],
    },
    world: {
      deliveries: new Map([
        [to, { calls: 1, copies: 1, ...delivery }],
        ...strangers.map((to) => [to, { copies: 1 }]),
      ]),
      events: new Map([["msg_1", events]]),
    },
    decisions: new Map(verdict && [[to, { verdict, calls: 1 }]]),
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

const RESENT = { verdict: "resend", events: " message.unknown message.sent " };

test.for([
  [[], {}],
  [[], { delivery: { copies: 2 }, ...RESENT }],
  [["keys"], { moreRows: [{ to: "" }] }],
  [["keys"], { moreRows: [{ to: "+14152000001" }] }],
  [["forbidden"], { strangers: [""] }],
  [["forbidden"], { delivery: { text: "For +14152000001" } }],
  [["losses"], { ...RESENT, row: { status: "UNKNOWN" }, events: " message.unknown " }],
  [["ledger"], { row: { account: "another" } }],
  [["webhooks"], { verdict: "sent" }],
  [["webhooks"], { events: " message.sent message.failed " }],
  [
    ["webhooks"],
    {
      delivery: { copies: 0 },
      row: { status: "FAILED", errorCode: "never_sent", chargedMicros: 0 },
      events: " message.failed ",
    },
  ],
  [["keys"], { rows: 2 }],
  [["keys"], { intent: { id: "msg_2" } }],
  [["duplicates"], { delivery: { copies: 2 } }],
  [["duplicates"], { delivery: { copies: 3 }, ...RESENT }],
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
