import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { FakeSmtp } from "../fakes/smtp.ts";
import { RECIPIENT, SENDER } from "../support/client.ts";
import { refuseWrites } from "../support/database-faults.ts";
import { DAY, HOUR, inParallel, MINUTE, times, until } from "../support/helpers.ts";
import { startReceiver, subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const SECONDS_UTC = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);

async function startSubscribed(options) {
  const { system, twilio, acme } = await startWithAccount(options);
  const receiver = await subscribe(acme);
  const log = async () => (await acme.get(`/webhooks/${receiver.id}/deliveries`)).body.deliveries;
  return { system, twilio, acme, receiver, log };
}

test("an event has the contract's envelope and signature, and goes only where it is wanted", async () => {
  const { system, twilio, acme, receiver: ofAll } = await startSubscribed();
  const receiver = await subscribe(acme, ["message.delivered"]);
  const stranger = await subscribe(await system.account({ name: "globex", sender: "Globex" }));
  const id = await acme.accept();
  await system.drain();
  await system.callBack(twilio.receipt(twilio.calls[0], "delivered"));
  await system.drain();

  expect(receiver.events).toMatchObject([
    {
      id: expect.stringMatching(/^evt_/),
      type: "message.delivered",
      created_at: SECONDS_UTC,
      org_id: expect.stringMatching(/^org_/),
      data: { id, from: SENDER, to: RECIPIENT, status: "delivered", delivered_at: SECONDS_UTC },
    },
  ]);
  const [{ headers, body }] = receiver.posts;
  const [, t, v1] = /^t=(\d+),v1=(\w+)$/.exec(headers["blocx-signature"]);
  expect(v1).toBe(createHmac("sha256", receiver.secret).update(`${t}.${body}`).digest("hex"));
  expect(ofAll.types).toEqual(["message.sent", "message.delivered"]);
  expect(stranger.posts).toEqual([]);
  expect((await acme.get("/webhooks")).text).not.toContain("whsec_");
});

test("an event and its cause commit together, or neither does", async () => {
  const { system, twilio, acme, receiver } = await startSubscribed();
  const id = await acme.accept();
  await system.drain();
  const mend = await refuseWrites(system, "insert on webhook_deliveries");
  const delivered = twilio.receipt(twilio.calls[0], "delivered");
  expect(await system.callBack(delivered)).toBe(503);
  expect(await acme.statusOf(id)).toBe("SENT");

  await mend();
  await system.callBack(delivered);
  await system.drain();
  expect(receiver.types).toEqual(["message.sent", "message.delivered"]);
});

test("a failing endpoint is retried on the schedule, across a restart, then replayed", async () => {
  const { system, acme, receiver, log } = await startSubscribed();
  receiver.respond = (response) => response.writeHead(500).end();
  await acme.accept();
  await system.drain();
  await system.restart();
  const delays = [MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 12 * HOUR, DAY];
  for (const [earlier, delay] of delays.entries()) {
    await system.pass(delay / 2);
    expect(receiver.posts).toHaveLength(earlier + 1);
    await system.pass(delay / 2);
  }
  await system.pass(7 * DAY);
  expect(await log()).toMatchObject([{ status: "FAILED", tries: Array(7).fill({ status: 500 }) }]);

  receiver.respond = (response) => response.end();
  expect((await acme.post(`/webhooks/${receiver.id}/replay`)).body).toEqual({ replayed: 1 });
  await system.drain();
  const [{ status, eventId }] = await log();
  expect(status).toBe("DELIVERED");
  await acme.post(`/webhooks/${receiver.id}/deliveries/${eventId}/replay`);
  await system.drain();
  expect(receiver.posts.map(({ body }) => body)).toEqual(Array(9).fill(receiver.posts[0].body));
});

test("an endpoint that never answers holds up no other endpoint and no message", async () => {
  const { twilio, acme, receiver: dead } = await startSubscribed();
  dead.respond = () => {};
  const live = await subscribe(acme);
  await inParallel(300, () => acme.accept());
  await until(() => live.posts.length === 300);

  expect(twilio.accepted).toHaveLength(300);
  expect(dead.posts.length).toBeLessThan(300);
});

test("a redirect is a failure, and is not followed", async () => {
  const { system, acme, receiver, log } = await startSubscribed();
  const target = await startReceiver();
  receiver.respond = (response) => response.writeHead(307, { location: target.url }).end();
  await acme.accept();
  await system.drain();

  expect(await log()).toMatchObject([{ status: "PENDING", tries: [{ status: 307 }] }]);
  expect(target.posts).toEqual([]);
});

test("a private address is refused when set, and a name for one when connecting", async () => {
  const { system, acme } = await startWithAccount({ allowNetworks: [] });
  const receiver = await startReceiver();
  const add = (url) => acme.post("/webhooks", { url, events: ["message.sent"] });
  const secure = receiver.url.replace("http:", "https:");
  expect((await add(receiver.url)).body.message).toContain("https URL");
  expect((await add(secure)).body.message).toContain("public address");

  const { id } = (await add(secure.replace("127.0.0.1", "localhost"))).body;
  await acme.accept();
  await system.drain();
  expect((await acme.get(`/webhooks/${id}/deliveries`)).body.deliveries).toMatchObject([
    { tries: [{ error: "address_refused" }] },
  ]);
});

test("an endpoint whose network is no longer allowed is not called", async () => {
  const { system, acme, receiver, log } = await startSubscribed();
  system.config.webhooks = {};
  await system.restart();
  await acme.accept();
  await system.drain();

  expect(await log()).toMatchObject([{ tries: [{ error: "address_refused" }] }]);
  expect(receiver.posts).toEqual([]);
});

test("only its account manages an endpoint, and a deleted one hears no more", async () => {
  const { system, acme, receiver } = await startSubscribed();
  const globex = await system.account({ name: "globex", sender: "Globex" });
  const path = `/webhooks/${receiver.id}`;
  const add = (events) => acme.post("/webhooks", { url: receiver.url, events });
  expect((await add(["message.sent"])).body.code).toBe("already_exists");
  expect((await add(["message.lost"])).body.details).toMatchObject([{ path: "events[0]" }]);
  expect((await globex.get(`${path}/deliveries`)).status).toBe(404);
  expect((await globex.request("DELETE", path)).status).toBe(404);

  expect((await acme.request("DELETE", path)).status).toBe(204);
  await acme.accept();
  await system.drain();
  expect(receiver.posts).toEqual([]);
});

test("events that wait behind a slow post are not doubled when their claim ends", async () => {
  const { system, acme, receiver } = await startSubscribed({ Fake: FakeSmtp });
  const held = [];
  receiver.respond = (response) => (held.length > 0 ? response.end() : held.push(response));
  await acme.acceptEmail({ to: times(20, (n) => `user${n}@example.org`) });
  await until(() => held.length > 0);
  system.advance(50_000);
  held[0].end();
  await system.drain();
  expect(receiver.posts).toHaveLength(1);
  await system.pass(MINUTE);
  expect(receiver.posts).toHaveLength(20);
});
