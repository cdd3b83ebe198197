import { expect, test } from "vitest";
import { DAY, PRICE, paidFor, SECOND, tally, times } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const MMS = { type: "MMS", mediaUrls: ["https://media.invalid/menu.png"] };
const SANDBOX_NUMBER = "+15551234567";

test("100 simultaneous sends on a balance that covers 10 accept exactly 10", async () => {
  const { system, twilio, acme } = await startWithAccount({
    plan: "scale",
    micros: 11 * PRICE - 1,
  });
  const answers = await Promise.all(times(100, (n) => acme.send({}, { key: `k${n}` })));
  await system.drain();

  expect(tally(answers.map((answer) => answer.status))).toEqual({ 202: 10, 402: 90 });
  expect(twilio.accepted).toHaveLength(10);
  expect(await acme.funds()).toEqual({ balance: PRICE - 1, reserved: 0 });
});

test("each segment is counted and charged", async () => {
  const { system, acme } = await startWithAccount();
  const a = (count) => "a".repeat(count);
  const bodies = [
    a(160),
    `${a(159)}€`,
    `${a(152)}€${a(152)}`,
    `${"]".repeat(69)}∞`,
    "😎".repeat(35),
    "😎".repeat(36),
  ];
  const segments = [];
  for (const body of bodies) {
    segments.push((await acme.message(await acme.accept({ body }))).segments);
  }
  await system.drain();

  expect(segments).toEqual([1, 2, 3, 1, 1, 2]);
  expect(await acme.funds()).toEqual(paidFor(10));
});

test("the price follows the type and the kind of sender", async () => {
  const { acme } = await startWithAccount();
  const prices = [];
  for (const from of ["+14155550123", "+18885550123", "54321"]) {
    await acme.addSender(from);
    for (const content of [{}, { ...MMS, body: "a".repeat(500) }]) {
      prices.push((await acme.message(await acme.accept({ ...content, from }))).priceMicros);
    }
  }
  expect(prices).toEqual([4500, 13_500, 5500, 16_000, 7000, 18_000]);
});

test("a queued message holds a reservation, which becomes a charge when it is sent", async () => {
  const { system, twilio, acme } = await startWithAccount({ plan: "scale", micros: 10_000 });
  await twilio.stop();
  await acme.accept();
  await system.drain();
  expect(await acme.funds()).toEqual({ balance: 10_000, reserved: PRICE });

  await twilio.start();
  await system.pass(60 * SECOND);
  expect(await acme.funds()).toEqual({ balance: 10_000 - PRICE, reserved: 0 });
  const entries = await system.database.sql("select kind from ledger order by id");
  expect(entries.map((entry) => entry.kind)).toEqual(["topup", "reserve", "charge"]);
});

test("starter opens with $25, has its own price, and stores its refusal of MMS", async () => {
  const { system, acme } = await startWithAccount({ plan: "starter" });
  await acme.accept();
  await acme.send(MMS, { key: "picture" });
  await system.drain();

  expect(await acme.funds()).toEqual({ balance: 25_000_000 - 6500, reserved: 0 });
  expect(await acme.send(MMS, { key: "picture" })).toMatchObject({
    status: 403,
    replayed: true,
    body: { code: "plan_restricted" },
  });
});

test("starter takes a burst of 200 sends", async () => {
  const { acme } = await startWithAccount({ plan: "starter" });
  const answers = await Promise.all(times(200, () => acme.send()));
  expect(tally(answers.map((answer) => answer.status))).toEqual({ 202: 200 });
});

test("a sandbox send is free for any account, is delivered, and reaches no provider", async () => {
  const { system, twilio, acme } = await startWithAccount({
    plan: "scale",
    limits: { smsSegments: 0 },
  });
  const id = await acme.accept({ from: SANDBOX_NUMBER }, { key: "try" });
  await system.drain();

  expect(await acme.accept({ from: SANDBOX_NUMBER }, { key: "try" })).toBe(id);
  expect(await acme.message(id)).toMatchObject({ status: "DELIVERED", sandbox: true });
  expect(twilio.calls).toEqual([]);
  expect(await acme.funds()).toEqual({ balance: 0, reserved: 0 });
});

test("another account's sender is refused, and the refusal is stored", async () => {
  const { system, acme } = await startWithAccount();
  await system.account({ name: "globex", sender: "+14155550199" });
  const send = () => acme.send({ from: "+14155550199" }, { key: "k" });

  expect(await send()).toMatchObject({ status: 422, body: { code: "sender_not_provisioned" } });
  expect(await send()).toMatchObject({ status: 422, replayed: true });
  expect(await acme.count()).toBe(0);
});

test("a quota counts segments for each country, exactly, and resets with the month", async () => {
  const { system, acme } = await startWithAccount();
  await acme.accept({ body: "a".repeat(161) });
  await acme.setLimits({ smsSegments: 7 });
  const answers = await Promise.all(times(20, () => acme.send()));

  expect(tally(answers.map((answer) => answer.status))).toEqual({ 202: 5, 429: 15 });
  const { body, headers } = answers.find((answer) => answer.status === 429);
  expect(body).toMatchObject({ code: "quota_exceeded", quota: "sms_segments", limit: 7, used: 7 });
  const untilResetMs = Date.parse(body.resetsAt) - Date.now();
  expect(untilResetMs / DAY).toBeGreaterThan(27);
  expect(Number(headers["retry-after"]) / (untilResetMs / SECOND)).toBeCloseTo(1, 3);

  for (const other of [{ to: "+14165550123" }, { to: "+447400123456" }, MMS]) {
    await acme.accept(other);
  }
  await system.drain();
  system.advance(27 * DAY);
  expect((await acme.send()).status).toBe(429);
  system.advance(5 * DAY);
  expect((await acme.send()).status).toBe(202);
});

test("the rate limit is shared by all nodes, and replays and refusals take none of it", async () => {
  const { acme } = await startWithAccount({ limits: { requestsPerSecond: 2, burst: 10 } });
  const startedMs = Date.now();
  await acme.accept({}, { key: "first" });
  await Promise.all(times(10, () => acme.accept({}, { key: "first" })));
  await Promise.all(times(10, () => acme.send({ from: "+14155550199" })));
  const answers = await Promise.all(times(40, () => acme.send()));

  const accepted = answers.filter((answer) => answer.status === 202).length;
  expect(accepted).toBeGreaterThanOrEqual(9);
  // The bucket refills while the test runs.
  expect(accepted).toBeLessThanOrEqual(9 + (2 * (Date.now() - startedMs)) / SECOND);
  expect(answers.find((answer) => answer.status === 429).headers).toMatchObject({
    "retry-after": "1",
    "x-ratelimit-limit": "2",
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": expect.stringMatching(/^\d{10}$/),
  });
});

test("a 402 uses up no quota", async () => {
  const { acme } = await startWithAccount({ plan: "scale", limits: { smsSegments: 1 } });
  expect((await acme.send()).status).toBe(402);
  await acme.topUp(PRICE);
  expect((await acme.send()).status).toBe(202);
});
