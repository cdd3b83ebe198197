import { expect, test } from "vitest";
import { TEXT } from "../support/client.ts";
import { DAY, inParallel, MINUTE, paidFor, SECOND, times, until } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const throttle = (seconds) => (call) => call.refuse(429, 20429, { "retry-after": String(seconds) });
const sendMany = (client, count, content) =>
  inParallel(count, (n) => client.accept({ body: `text ${n}`, ...content }));
const everyText = (count) => times(count, (n) => `text ${n}`).sort();

test("the attempt is committed before the provider is called", async () => {
  const { system, twilio, acme } = await startWithAccount();
  let stored = null;
  twilio.next(async (call) => {
    stored = await system.database.sql("select outcome, provider from attempts");
    call.accept();
  });
  await acme.accept();
  await system.drain();

  expect(stored).toEqual([{ outcome: "open", provider: "main" }]);
});

test("Retry-After is obeyed, and two 429s end in one copy and one charge", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next(throttle(600), throttle(600));
  const id = await acme.accept();
  await system.drain();

  const callsAfter = [];
  for (const minutes of [8, 3, 8, 3]) {
    await system.pass(minutes * MINUTE);
    callsAfter.push(twilio.calls.length);
  }
  expect(callsAfter).toEqual([1, 2, 2, 3]);
  expect(twilio.bodies).toEqual([TEXT.body]);
  expect(await acme.statusOf(id)).toBe("SENT");
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("what was certainly not sent is retried soon, and then at widening intervals", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.always((call) => call.refuse(429, 20429));
  await acme.accept();
  await system.drain();

  const waits = [];
  for (let round = 0; round < 11; round++) {
    const [{ wait }] = await system.database.sql(
      "select due_at_ms - updated_at_ms as wait from messages",
    );
    waits.push(wait);
    await system.pass(10 * MINUTE);
  }
  expect(waits[0]).toBeGreaterThanOrEqual(SECOND);
  expect(waits[5]).toBeGreaterThan(30 * SECOND);
  expect(Math.max(...waits)).toBeLessThan(8 * MINUTE);
});

test("when the provider refuses connections after 40 of 100, all 100 still go once", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.always((call) => {
    call.response.setHeader("connection", "close");
    call.accept();
  });
  await sendMany(acme, 40);
  await system.drain();
  await twilio.stop();
  await Promise.all(times(60, (n) => acme.accept({ body: `text ${40 + n}` })));
  await system.drain();
  expect(await acme.count("status=QUEUED")).toBe(60);

  await twilio.start();
  await system.pass(10 * MINUTE);
  expect(twilio.bodies.sort()).toEqual(everyText(100));
  expect(await acme.funds()).toEqual(paidFor(100));
});

test("a call that certainly sent nothing goes to the backup at once", async () => {
  const { system, twilio, acme } = await startWithAccount({ providers: ["main", "spare"] });
  await twilio.stop();
  await sendMany(acme, 200);
  await system.drain();

  expect(system.spare.bodies.sort()).toEqual(everyText(200));
  expect(await acme.funds()).toEqual(paidFor(200));
});

test("an outage that answers 503 strands only the open calls and the probes", async () => {
  const { system, twilio, acme } = await startWithAccount({
    nodeCount: 1,
    main: { concurrency: 8 },
  });
  twilio.always((call) => call.refuse(503, 20503));
  await acme.set({ paused: true });
  await sendMany(acme, 5000);
  await acme.set({ paused: false });
  await system.drain();
  for (let minute = 0; minute < 10; minute++) await system.pass(MINUTE);

  const unknown = await acme.count("status=UNKNOWN");
  // Ten probes for the ten jumps of the clock, and a few more if the machine is slow.
  expect(unknown).toBeGreaterThan(10);
  expect(unknown).toBeLessThanOrEqual(8 + 10 + 5);
  twilio.always((call) => call.accept());
  await system.pass(MINUTE);

  expect(twilio.calls.map((call) => call.form.get("Body")).sort()).toEqual(everyText(5000));
  expect(await acme.count("status=SENT")).toBe(twilio.accepted.length);
  expect(await acme.funds()).toEqual(paidFor(5000));
});

test("while a provider's circuit is open, untried messages take the backup", async () => {
  const { system, twilio, acme } = await startWithAccount({
    providers: ["main", "spare"],
    main: { concurrency: 4 },
  });
  twilio.always((call) => call.refuse(500, 20500));
  await sendMany(acme, 100);
  await system.drain();

  const stranded = twilio.calls.map((call) => call.form.get("Body"));
  expect(stranded.length).toBeLessThan(20);
  expect([...stranded, ...system.spare.bodies].sort()).toEqual(everyText(100));
});

test("only as many are claimed as can be called, and accounts take turns", async () => {
  const { system, twilio, acme } = await startWithAccount({
    nodeCount: 1,
    main: { concurrency: 2 },
  });
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  twilio.always((call) => call.take());
  await sendMany(acme, 50);
  await globex.accept({ from: "+14155550199", body: "urgent" });
  await until(() => twilio.calls.length === 2);
  expect(await acme.count("status=SENDING")).toBe(2);

  twilio.always((call) => call.accept());
  for (const call of twilio.calls) call.confirm();
  await system.drain();
  expect(twilio.bodies).toHaveLength(51);
  expect(twilio.bodies.slice(0, 6)).toContain("urgent");
});

test("a restarted node finds the queue of every account and route", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  await acme.addSender("Acme", ["spare"]);
  await Promise.all([twilio.stop(), system.spare.stop()]);
  await acme.accept();
  await acme.accept({ from: "Acme" });
  await globex.accept({ from: "+14155550199" });
  await system.stop();

  await Promise.all([twilio.start(), system.spare.start()]);
  await system.start();
  await system.pass(MINUTE);
  expect([twilio.accepted.length, system.spare.accepted.length]).toEqual([2, 1]);
});

test("a message that no provider took for a day expires, and the money is freed", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await twilio.stop();
  const id = await acme.accept();
  await system.stop();
  system.advance(DAY);
  await twilio.start();
  await system.start();
  await system.drain();

  expect(await acme.statusOf(id)).toBe("EXPIRED");
  expect(twilio.calls).toEqual([]);
  expect(await acme.funds()).toEqual(paidFor(0));
});

test.for([
  ["acceptance", (call) => call.confirm(), "SENT", 1],
  ["rejection", (call) => call.refuse(400, 21211), "FAILED", 0],
  ["429", throttle(1), "FAILED", 0],
])("an ended lease is unknown, and a late %s settles it", async ([, answer, status, paid]) => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next(() => {});
  const id = await acme.accept();
  await until(() => twilio.calls.length === 1);
  system.advance(35 * SECOND);
  await until(async () => (await acme.statusOf(id)) === "UNKNOWN");
  expect(await acme.funds()).toEqual(paidFor(1));

  answer(twilio.calls[0]);
  await system.drain();
  await system.pass(10 * MINUTE);
  expect(await acme.statusOf(id)).toBe(status);
  expect(twilio.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(paid));
});

test("a stopping node is not ready, claims nothing more, and waits for its open call", async () => {
  const { system, twilio, acme } = await startWithAccount({ nodeCount: 1 });
  const [node] = system.nodes;
  twilio.next((call) => call.take());
  const open = await acme.accept();
  await until(() => twilio.calls.length === 1);
  expect((await acme.get("/readyz")).status).toBe(200);

  const stopped = node.stop();
  expect((await acme.get("/readyz")).status).toBe(503);
  const late = await acme.accept();
  twilio.calls[0].confirm();
  await stopped;
  expect(twilio.calls).toHaveLength(1);

  await system.restart();
  await system.drain();
  expect([await acme.statusOf(open), await acme.statusOf(late)]).toEqual(["SENT", "SENT"]);
});
