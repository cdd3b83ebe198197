import { expect, test } from "vitest";
import { RECIPIENT, SENDER, TEXT } from "../support/client.ts";
import { DAY, HOUR, MINUTE, PRICE, paidFor, times, until } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const after = (ms) => new Date(Date.now() + ms).toISOString();
const cancel = (client, id) => client.post(`/messaging/sends/${id}/cancel`);

test("a message scheduled ten leases ahead goes once across a restart, never early", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const content = { sendAt: after(6 * MINUTE) };
  const id = await acme.accept(content, { key: "k" });
  await system.pass(2 * MINUTE);
  await system.restart();
  await system.pass(2 * MINUTE);
  expect(twilio.calls).toEqual([]);
  expect(await acme.funds()).toEqual({ balance: 0, reserved: PRICE });

  await system.pass(2 * MINUTE);
  expect(await acme.accept(content, { key: "k" })).toBe(id);
  await system.pass(HOUR);
  expect(twilio.bodies).toEqual([TEXT.body]);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a message's lifetime runs from its sendAt", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.accept({ body: "in time", sendAt: after(3 * DAY) });
  const late = await acme.accept({ body: "late", sendAt: after(3 * DAY), ttlSeconds: 60 });
  await system.stop();
  system.advance(3 * DAY + 2 * MINUTE);
  await system.start();
  await system.drain();

  expect(twilio.bodies).toEqual(["in time"]);
  expect(await acme.statusOf(late)).toBe("EXPIRED");
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a cancelled message is never sent, and cancelling it again changes nothing", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  const receiver = await subscribe(acme);
  const id = await acme.accept({ sendAt: after(HOUR) });
  expect((await cancel(globex, id)).status).toBe(404);
  for (const _ of [1, 2]) {
    expect(await cancel(acme, id)).toMatchObject({ status: 200, body: { status: "CANCELLED" } });
  }
  await system.pass(2 * HOUR);

  expect(twilio.calls).toEqual([]);
  expect(receiver.types).toEqual(["message.cancelled"]);
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("a cancel that races the dispatcher says what really happened", async () => {
  const { system, twilio, acme } = await startWithAccount({ main: { concurrency: 1 } });
  const raced = await Promise.all(
    times(100, async (n) => {
      const body = `text ${n}`;
      return { body, answer: await cancel(acme, await acme.accept({ body })) };
    }),
  );
  await system.drain();

  const tooLate = raced.filter(({ answer }) => answer.body.code === "not_cancellable");
  expect(twilio.bodies.sort()).toEqual(tooLate.map(({ body }) => body).sort());
  expect(await acme.count("status=CANCELLED")).toBe(100 - tooLate.length);
  expect(await acme.funds()).toEqual(paidFor(tooLate.length));
});

test("a paused account's messages wait, or expire, while other accounts send", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  await system.command("account", "pause", "acme");
  await acme.accept({ body: "waits" });
  const brief = await acme.accept({ ttlSeconds: 60 });
  await globex.accept({ from: "+14155550199", body: "goes" });
  await system.pass(2 * MINUTE);
  expect(twilio.bodies).toEqual(["goes"]);
  expect(await acme.statusOf(brief)).toBe("EXPIRED");

  await system.command("account", "resume", "acme");
  await system.drain();
  expect(twilio.bodies).toEqual(["goes", "waits"]);
});

test("a paused provider's messages take the backup, or wait for it", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.addSender("Acme", ["main", "spare"]);
  await system.command("provider", "pause", "main");
  await acme.accept({ body: "waits" });
  await acme.accept({ from: "Acme", body: "has a backup" });
  await system.drain();
  expect([twilio.bodies, system.spare.bodies]).toEqual([[], ["has a backup"]]);
  expect((await system.command("provider", "list")).stdout).toMatch(/main +PAUSED/);

  await system.command("provider", "resume", "main");
  await system.drain();
  expect(twilio.bodies).toEqual(["waits"]);
});

test("a provider's rate spaces its calls, and saves up no burst", async () => {
  const { system, twilio, acme } = await startWithAccount({
    nodeCount: 1,
    main: { ratePerSecond: 0.001 },
  });
  await Promise.all(times(5, () => acme.accept()));
  const callsAfter = [];
  for (const minutes of [0, 10, 10, 300]) {
    await system.pass(minutes * MINUTE);
    callsAfter.push(twilio.calls.length);
  }
  expect(callsAfter).toEqual([1, 1, 2, 3]);
});

test("queued messages follow their sender to a new provider", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await twilio.stop();
  await acme.accept();
  await system.drain();
  system.writeConfig();
  const { stdout } = await system.command("sender", "add", "acme", SENDER, "--provider", "spare");
  await system.pass(MINUTE);

  expect(stdout).toContain("queued messages (1)");
  expect(system.spare.bodies).toEqual([TEXT.body]);
});

test("a login code behind 50,000 queued messages is among the next calls", async () => {
  const { system, twilio, acme } = await startWithAccount({ main: { concurrency: 4 } });
  twilio.always(() => {});
  const messages = Array(1000).fill(TEXT);
  for (let batch = 0; batch < 50; batch++) await acme.post("/messaging/batch", { messages });
  expect(await acme.count()).toBe(50_000);
  await acme.post(
    "/twofa/verifications",
    { channel: "SMS", to: RECIPIENT },
    { node: system.nodes[0] },
  );
  const open = twilio.calls.length;
  for (const call of twilio.calls.slice()) call.accept();
  await until(() => twilio.calls.length === 2 * open);

  expect(twilio.calls.slice(open).map((call) => call.text)).toContainEqual(
    expect.stringContaining("verification code"),
  );
});

test("a message whose call is open when its sender moves is retried on the new provider", async () => {
  const { system, twilio, acme } = await startWithAccount();
  system.writeConfig();
  twilio.next(async (call) => {
    await system.command("sender", "add", "acme", SENDER, "--provider", "spare");
    call.throttle(1);
  });
  const id = await acme.accept();
  await system.drain();
  await system.pass(MINUTE);

  expect([twilio.calls.length, system.spare.calls.length]).toEqual([1, 1]);
  expect(await acme.statusOf(id)).toBe("SENT");
});
