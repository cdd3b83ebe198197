import { expect, test } from "vitest";
import { SANDBOX_NUMBER } from "../../src/accounts/senders.ts";
import { RECIPIENT } from "../support/client.ts";
import { HOUR, inParallel, MINUTE, paidFor } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

test("an account that requires keys refuses every kind of send without one", async () => {
  const { system, acme } = await startWithAccount();
  await system.command("account", "set", "acme", "--require-key", "on");
  const start = { channel: "SMS", to: RECIPIENT };
  const keyless = [acme.send(), acme.email(), acme.post("/twofa/verifications", start)];
  for (const answer of await Promise.all(keyless)) {
    expect(answer).toMatchObject({ status: 400, body: { code: "idempotency_key_required" } });
  }
  expect((await acme.send({}, { key: "k" })).status).toBe(202);
});

test("by default a new key is a new message", async () => {
  const { acme } = await startWithAccount();
  expect(await acme.accept({}, { key: "a" })).not.toBe(await acme.accept({}, { key: "b" }));
});

test("with the repeat guard, 4,000 texts under three fresh keys each go once", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await system.command("account", "set", "acme", "--repeat-guard", "10m");
  const ids = await inParallel(12_000, (n) =>
    acme.accept({ to: `+1415200${1000 + Math.floor(n / 3)}` }, { key: `fresh-${n}` }),
  );
  await system.drain();

  expect(new Set(ids).size).toBe(4000);
  expect(twilio.calls).toHaveLength(4000);
  expect(new Set(twilio.accepted.map((call) => call.recipients[0])).size).toBe(4000);
  expect(await acme.funds()).toEqual(paidFor(4000));
});

test("a repeat is marked, and the guard lets through what is no repeat", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.set({ repeatWindowMs: 10 * MINUTE });
  await acme.accept({ from: SANDBOX_NUMBER });
  twilio.next((call) => call.reject());
  await acme.accept();
  await system.drain();

  const afterFailure = await acme.accept();
  expect((await acme.send({}, { key: "k" })).body).toMatchObject({
    messageId: afterFailure,
    repeat: true,
  });
  await acme.accept({ body: "Another text" });
  await system.pass(11 * MINUTE);
  await acme.accept();
  await system.drain();
  expect(twilio.accepted).toHaveLength(3);
});

test("the guard sees through a schedule worked out afresh, and tells real schedules apart", async () => {
  const { acme } = await startWithAccount();
  await acme.set({ repeatWindowMs: 10 * MINUTE });
  const nowMs = Date.now();
  const schedule = (ms) => acme.accept({ sendAt: new Date(nowMs + ms).toISOString() });
  const first = await schedule(HOUR);
  expect(await schedule(HOUR + 5)).toBe(first);
  expect(await schedule(8 * HOUR)).not.toBe(first);
  expect(await schedule(HOUR)).toBe(first);
});
