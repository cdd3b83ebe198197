import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { Client, RECIPIENT, TEXT } from "../support/client.ts";
import { DAY, HOUR, MINUTE, PRICE, times } from "../support/helpers.ts";
import { startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

test("the overview counts each message once, in the hour that accepted it, wherever it ends", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  const other = await system.account({ name: "other", sender: "+14155550199" });
  await other.accept({
    from: "+14155550199",
    sendAt: new Date(Date.now() + 9 * DAY).toISOString(),
  });
  await acme.set({ paused: true });
  const [cancelled] = await Promise.all(times(6, (n) => acme.accept({ body: `Text ${n}` })));
  await acme.post(`/messaging/sends/${cancelled}/cancel`);
  await system.pass(2 * HOUR);
  expect((await admin.do("overview")).queue).toEqual({
    depth: 6,
    oldestMs: expect.closeTo(2 * HOUR, -6),
  });

  twilio.next(
    (call) => call.reject(),
    (call) => call.hangUp(),
  );
  await acme.set({ paused: false });
  await system.drain();
  for (const outcome of ["delivered", "read", "delivered"])
    await system.callBack(twilio.receipt(twilio.accepted[0], outcome));
  const { total, steps, queue } = await admin.do("overview", { account: "acme" });
  expect(total).toMatchObject({
    accepted: 6,
    stopped: 1,
    failed: 1,
    unknown: 1,
    delivered: 1,
    sent: 2,
    unsent: 0,
    deliveryRate: 0.5,
    spendMicros: 4 * PRICE,
  });
  expect(total.timeToSendMs).toBeCloseTo(2 * HOUR, -6);
  expect([steps.at(-1).accepted, queue.depth]).toEqual([0, 0]);
  expect((await admin.do("provider health")).providers[0]).toMatchObject({
    name: "main",
    calls: 5,
    accepted: 3,
    rejected: 1,
    unknown: 1,
  });

  system.advance(2 * DAY);
  expect([
    (await admin.do("overview")).total.accepted,
    (await admin.do("overview", { range: "7d" })).total.accepted,
  ]).toEqual([0, 7]);
});

test("replays of sends, batches and pushes count what they saved, and a replayed refusal saves nothing", async () => {
  const { system, acme, api } = await startInbox();
  const messages = [{ ...TEXT, idempotencyKey: "item" }, TEXT];
  for (let round = 0; round < 2; round++) {
    await acme.send({ body: "a".repeat(161) }, { key: "two-segments" });
    await acme.send({ from: "+14155550199" }, { key: "refused" });
    await acme.post("/messaging/batch", { messages }, { key: "batch" });
    await api.push({}, { key: "push" });
  }
  await acme.post("/messaging/batch", { messages: [messages[0]] });
  // Stopping stores what was only in memory.
  await system.restart();
  expect((await (await adminOf(system)).do("overview")).total).toMatchObject({
    duplicatesPrevented: 5,
    savedMicros: 5 * PRICE,
  });
});

test("a replay writes nothing itself: a thousand of them are stored as a few rows", async () => {
  const { system, acme } = await startWithAccount();
  await acme.send({}, { key: "k" });
  for (let round = 0; round < 10; round++)
    await Promise.all(times(100, () => acme.send({}, { key: "k" })));
  await system.drain();
  const rows = await system.database.sql("select times from retries");
  expect(rows.reduce((sum, row) => sum + row.times, 0)).toBe(1000);
  expect(rows.length).toBeLessThan(200);
});

test("each mistake is laid at its own credential's door, and a careful caller has none", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const caller = async (name) =>
    new Client(await admin.do("credential create", { account: "acme", name }), system.nodes);
  const [keyless, clashing, minting] = [
    await caller("keyless"),
    await caller("clashing"),
    await caller("minting"),
  ];
  for (const body of ["A", "A", "B"]) await acme.accept({ body }, { key: `careful-${body}` });
  await system.pass(HOUR);
  await acme.accept({ body: "B" }, { key: "an-hour-later" });
  await acme.post(
    "/messaging/batch",
    { messages: [{ ...TEXT, body: "In a batch" }] },
    { key: "batch" },
  );
  await keyless.accept({ body: "No key" });
  const unkeyed = await keyless.accept({ body: "No key" });
  const clashed = await clashing.accept({ body: "First" }, { key: "k" });
  await clashing.send({ body: "Second" }, { key: "k" });
  await minting.accept({}, { key: "1" });
  const repeated = await minting.accept({}, { key: "2" });
  await acme.set({ repeatWindowMs: HOUR });
  for (const key of ["3", "4"]) await minting.accept({ body: "Guarded" }, { key });
  await system.drain();

  const { mistakes } = await admin.do("mistakes");
  expect(
    mistakes
      .map(({ kind, credential, count, examples }) => [kind, credential.name, count, examples])
      .sort(),
  ).toEqual([
    ["caught", "minting", 1, []],
    ["conflicts", "clashing", 1, [clashed]],
    ["repeated", "minting", 1, [repeated]],
    ["unkeyed", "keyless", 2, [unkeyed]],
  ]);
});

test("a resend that is decided from a stale list does not resend again", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  twilio.always((call) => call.hangUp());
  const ids = [await acme.accept()];
  await system.drain();
  const { asOf } = await admin.do("unknown list");
  for (const resolved of [ids, []]) {
    system.advance(MINUTE);
    expect((await admin.do("unknown resolve", { verdict: "resend", ids, asOf })).resolved).toEqual(
      resolved,
    );
    await system.drain();
  }
  expect(twilio.calls).toHaveLength(2);
});

test("a paused webhook keeps its events until it is resumed", async () => {
  const { system, acme } = await startWithAccount();
  const [admin, hook] = [await adminOf(system), await subscribe(acme, ["message.sent"])];
  await admin.do("webhook pause", { id: hook.id });
  await acme.accept();
  await system.drain();
  await system.pass(DAY);
  expect([hook.posts.length, (await admin.do("webhook list")).webhooks]).toMatchObject([
    0,
    [{ paused: true, pending: 1 }],
  ]);
  await admin.do("webhook resume", { id: hook.id });
  await system.drain();
  const { body, text } = await admin.call("webhook list");
  expect([hook.posts.length, body.webhooks]).toMatchObject([
    1,
    [{ pending: 0, lastSuccessAt: expect.any(String) }],
  ]);
  expect(text).not.toContain(hook.secret);
});

test("the sandbox uses up no real key or money, speaks for no real person, and leaves none in the log", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  const account = "acme";
  await admin.do("sandbox send", {
    account,
    channel: "sms",
    to: RECIPIENT,
    body: "Trial",
    key: "k",
  });
  await admin.do("sandbox reply", { account, from: RECIPIENT, body: "HELP" });
  await system.drain();
  expect([twilio.calls.length, await acme.funds()]).toEqual([0, { balance: 0, reserved: 0 }]);
  expect(await acme.send({}, { key: "k" })).toMatchObject({ status: 202, replayed: false });
  expect(
    (await admin.call("sandbox reply", { account, from: "+447911123456", body: "START" })).status,
  ).toBe(400);
  expect((await admin.call("log")).text).not.toMatch(/5557654321|Trial|7911123456/);
  await admin.do("recipient erase", { account, address: RECIPIENT });
  expect(
    JSON.stringify(await system.database.sql("select body from idempotency_keys")),
  ).not.toContain(RECIPIENT);
});

test("pretend deliveries do not raise the rate, and repeats are seen through other texts", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  await acme.accept({ from: "+15551234567" }, { key: "trial" });
  for (const [key, order] of [111, 222, 111, 222].entries())
    await acme.accept({ body: `Order ${order}` }, { key: `k${key}` });
  await system.drain();
  expect((await admin.do("overview")).total).toMatchObject({
    accepted: 5,
    sandbox: 1,
    sent: 4,
    deliveryRate: null,
  });
  expect((await admin.do("mistakes")).mistakes).toMatchObject([{ kind: "repeated", count: 2 }]);
});
