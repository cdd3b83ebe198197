import { expect, test } from "vitest";
import { postCallback } from "../support/callbacks.ts";
import { refuseWrites } from "../support/database-faults.ts";
import { MINUTE, paidFor } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { PUBLIC_URL, startWithAccount } from "../support/system.ts";

async function startWithSentMessage(options, behaviour = (call) => call.accept()) {
  const { system, twilio, acme } = await startWithAccount(options);
  twilio.next(behaviour);
  const id = await acme.accept();
  await system.drain();
  const post = (status, changes) =>
    system.callBack(twilio.receipt(twilio.calls[0], status, changes));
  return { system, twilio, acme, id, post };
}

test("sent, delivered and read in all six orders, each twice, only ever move forward", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const receiver = await subscribe(acme);
  const ladder = ["sent", "delivered", "read"];
  for (const order of ["012", "021", "102", "120", "201", "210"]) {
    const id = await acme.accept();
    await system.drain();
    let highest = 0;
    for (const step of order + order) {
      highest = Math.max(highest, Number(step));
      expect(await system.callBack(twilio.receipt(twilio.calls.at(-1), ladder[step]))).toBe(200);
      expect(await acme.statusOf(id)).toBe(ladder[highest].toUpperCase());
    }
    await system.drain();
    const told = receiver.posts.splice(0).map(({ event }) => event.data.status);
    expect(told.sort()).toEqual(ladder.toSorted());
  }
  expect(await acme.funds()).toEqual(paidFor(6));
});

test("a receipt that comes before the provider's answer is not undone by it", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next(async (call) => {
    await system.callBack(twilio.receipt(call, "delivered"));
    call.accept();
  });
  const id = await acme.accept();
  await system.drain();

  expect(await acme.statusOf(id)).toBe("DELIVERED");
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a provider that takes a message and stays silent settles it with a receipt", async () => {
  const { system, twilio, acme, id, post } = await startWithSentMessage(
    { main: { timeoutMs: 1000 } },
    (call) => call.take(),
  );
  expect(await acme.message(id)).toMatchObject({ status: "UNKNOWN", errorCode: "timeout" });

  await post("delivered");
  await system.pass(10 * MINUTE);
  expect(await acme.message(id)).toMatchObject({ status: "DELIVERED", errorCode: null });
  expect(twilio.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("an undelivered message fails with the carrier's code, and stays paid for", async () => {
  const { acme, id, post } = await startWithSentMessage();
  await post("undelivered", { fields: { ErrorCode: "30003" } });
  await post("sent");

  expect(await acme.message(id)).toMatchObject({ status: "FAILED", errorCode: "30003" });
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a delivered message is not failed by a later receipt", async () => {
  const { acme, id, post } = await startWithSentMessage();
  await post("delivered");
  await post("failed");
  expect(await acme.message(id)).toMatchObject({ status: "DELIVERED", errorCode: null });
});

test("a receipt for a call that seemed refused cancels the retry", async () => {
  const { system, twilio, acme, id, post } = await startWithSentMessage({}, (call) =>
    call.refuse(429, 20029, { "retry-after": "300" }),
  );
  await post("sent");
  await system.pass(10 * MINUTE);

  expect(await acme.statusOf(id)).toBe("SENT");
  expect(twilio.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a forged, malformed or misaddressed receipt changes nothing", async () => {
  const { system, twilio, acme, id, post } = await startWithSentMessage();
  const path = `/callbacks/main?attempt=${id}-1`;
  const signed = (options, status = "delivered") =>
    twilio.receipt(twilio.calls[0], status, options);
  const { search, body } = signed();

  for (const [status, provider, callback] of [
    [403, "main", signed({ forged: true })],
    [403, "main", { ...signed(), headers: {} }],
    [403, "main", { ...signed(), body: `${body}&To=%2B15550000000` }],
    [403, "main", signed({ url: system.nodes[0].url + path })],
    [403, "main", { ...signed({ url: `${PUBLIC_URL}/callbacks/main?attempt=msg_a-1` }), search }],
    [400, "main", signed({}, "constructor")],
    [400, "main", signed({ url: `${PUBLIC_URL}/callbacks/main?attempt=` })],
    [404, "sandbox", signed()],
    // True, but about no attempt of this provider's. Refusing them would only bring them back.
    [200, "main", signed({ url: `${PUBLIC_URL}/callbacks/main` })],
    [200, "main", signed({ url: `${PUBLIC_URL}/callbacks/main?attempt=${id}-2` })],
    [200, "main", signed({ url: `${PUBLIC_URL}/callbacks/main?attempt=msg_other-1` })],
    [200, "spare", signed({ url: `${PUBLIC_URL}/callbacks/spare?attempt=${id}-1` })],
  ]) {
    expect(await postCallback(system.nodes[0], provider, callback), callback.search).toBe(status);
  }
  expect(await acme.statusOf(id)).toBe("SENT");

  expect(await post("delivered", { url: `https://gateway.invalid:443/texts${path}` })).toBe(200);
  expect(await acme.statusOf(id)).toBe("DELIVERED");
});

test("a receipt that cannot be stored is not acknowledged", async () => {
  const { system, acme, id, post } = await startWithSentMessage();
  const mend = await refuseWrites(system, "update on attempts");
  expect(await post("delivered")).toBe(503);
  await mend();

  expect(await acme.statusOf(id)).toBe("SENT");
  expect(await post("delivered")).toBe(200);
  expect(await acme.statusOf(id)).toBe("DELIVERED");
});
