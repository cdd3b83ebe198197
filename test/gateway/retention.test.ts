import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { RECIPIENT } from "../support/client.ts";
import { DAY, HOUR, inParallel, times } from "../support/helpers.ts";
import { BY_SMS, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

/** Each gains a few rows for each account and month, or is SQLite's own. */
const MAY_GROW = /^(periods|period_totals|key_index_\w+|sqlite_)/;

async function rowCounts({ db, database }, startMs = 0) {
  const counts = {};
  for (const { name } of await db.run(db.dialect.tables)) {
    // A round may straddle an hour, so rounds are counted.
    const counted = name.endsWith("_stats")
      ? `distinct (hour_ms - ${startMs} + ${DAY}) / ${50 * DAY}`
      : "*";
    if (!MAY_GROW.test(name))
      counts[name] = (await database.sql(`select count(${counted}) as n from ${name}`))[0].n;
  }
  return counts;
}

test("under steady load the database stops growing, and statements and audit still add up", async () => {
  const { system, acme, api, nudge } = await startInbox();
  const admin = await adminOf(system);
  await Promise.all([subscribe(acme), api.subscribe()]);
  await acme.set({ repeatWindowMs: HOUR });
  const sizes = [];
  const startMs = Date.now();
  const statements = async () =>
    (await admin.do("account statement", { account: "acme" })).statements;
  let early = null;
  for (let round = 0; round < 6; round++) {
    const fresh = { to: `+1555765100${round}`, tags: ["a", `b${round}`] };
    for (const key of ["first", "repeat"]) await acme.accept(fresh, { key: `${key}-${round}` });
    await acme.acceptEmail({ cc: `copy${round}@example.org` });
    await acme.post(
      "/twofa/verifications",
      { channel: "SMS", to: fresh.to },
      { key: `code-${round}` },
    );
    await system.reply("Thanks", { from: fresh.to });
    await api.do(`/messages/${(await api.push(BY_SMS)).id}/retract`);
    await nudge({ ...BY_SMS, kind: "updateable", notify: true });
    await system.pass(50 * DAY);
    sizes.push(await rowCounts(system, startMs));
    if (round === 0) early = (await statements())[0];
  }
  expect(sizes[0].messages).toBeGreaterThan(5);
  expect(sizes[5]).toEqual(sizes[2]);
  expect((await statements())[0]).toEqual(early);
  expect(await system.database.sql("select id from ledger where period = 1")).toEqual([]);
});

test("it drops no key early, no unsettled message, no opt-out and no payment's reference", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  const topUp = () =>
    admin.do("account topup", { account: "acme", amountMicros: 9, key: "invoice" });
  await topUp();
  twilio.next((call) => call.hangUp());
  const unknown = await acme.accept({}, { key: "lost" });
  await system.drain();
  const scheduled = await acme.accept({ sendAt: new Date(Date.now() + 300 * DAY).toISOString() });
  const send = (n) => acme.accept({}, { key: `k${n}` });
  const ids = await inParallel(600, send);
  await system.drain();
  await admin.do("opt-out add", { account: "acme", address: "+15557650000" });

  await system.pass(90 * DAY - HOUR);
  expect(await send(0)).toBe(ids[0]);
  await system.pass(2 * HOUR);
  expect((await acme.get(`/messaging/sends/${ids[599]}`)).status).toBe(404);
  expect(await rowCounts(system)).toMatchObject({
    messages: 2,
    idempotency_keys: 1,
    attempts: 1,
    ledger: 3,
  });
  expect([await acme.statusOf(unknown), await acme.statusOf(scheduled)]).toEqual([
    "UNKNOWN",
    "QUEUED",
  ]);
  expect((await acme.send({ to: "+15557650000" })).body.code).toBe("recipient_opted_out");
  expect((await topUp()).replayed).toBe(true);

  const again = await Promise.all(times(4, () => send(0)));
  expect(new Set([ids[0], ...again]).size).toBe(2);
  await admin.do("unknown resolve", { verdict: "failed", ids: [unknown] });
  await system.drain();
  expect(await acme.funds()).toEqual({ balance: 9 - 601 * 4500, reserved: 4500 });
});

test("the operator can keep history for longer", async () => {
  const { system, acme } = await startWithAccount();
  system.config.retention = { days: 200 };
  await system.restart();
  const id = await acme.accept();
  await system.drain();
  await system.pass(199 * DAY);
  expect((await acme.message(id)).to).toBe(RECIPIENT);
  await system.pass(2 * DAY);
  expect(await acme.count()).toBe(0);
});
