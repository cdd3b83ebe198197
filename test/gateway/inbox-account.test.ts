import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { DAY, MINUTE, times } from "../support/helpers.ts";
import {
  ADA,
  BY_SMS,
  BY_WHATSAPP,
  errorOf,
  InboxClient,
  linkIn,
  PUSH,
  startInbox,
} from "../support/inbox.ts";
import { startReceiver, subscribe } from "../support/receiver.ts";

test("a minted key is shown once, works on both APIs, and is listed masked", async () => {
  const { system, api, acme } = await startInbox();
  const { status, body } = await api.post("/keys", { name: null });
  const { key, ...listed } = body;
  expect([status, key]).toEqual([201, expect.stringMatching(/^bbx_live_[0-9A-Za-z]{32}$/)]);
  expect(listed).toEqual({
    id: expect.any(String),
    name: "Untitled key",
    masked: `bbx_live_••••••••${key.slice(-4)}`,
    created: expect.any(String),
    minted_by: acme.credential.accessKeyId,
  });
  expect((await new InboxClient(key, system.nodes).read("/keys")).items).toMatchObject([
    { minted_by: null },
    listed,
  ]);
  const headers = { "x-access-key-id": body.id, "x-secret-access-key": key };
  expect((await acme.send({}, { headers })).status).toBe(202);
  expect((await api.post("/keys")).status).toBe(201);
  expect(errorOf(await api.post("/keys", { detach: "yes" }))).toEqual([
    422,
    "common.validation_failed",
  ]);
});

test("revoking a key is immediate, and cascades down to a detached one", async () => {
  const { system, api, stranger } = await startInbox();
  const mint = async (by, name, detach) => {
    const { id, key } = await by.do("/keys", { name, detach });
    const client = Object.assign(new InboxClient(key, system.nodes), { id });
    for (const _ of system.nodes) await client.push();
    return client;
  };
  const parent = await mint(api, "parent");
  const child = await mint(parent, "child");
  const grandchild = await mint(child, "grandchild");
  const detached = await mint(child, "detached", true);
  await mint(detached, "heir");

  expect(errorOf(await (await stranger()).request("DELETE", `/keys/${parent.id}`))).toEqual([
    404,
    "key.not_found",
  ]);
  expect((await parent.request("DELETE", `/keys/${parent.id}`)).status).toBe(204);
  expect((await api.request("DELETE", `/keys/${parent.id}`)).status).toBe(204);
  for (const revoked of [parent, child, grandchild]) {
    for (const path of ["/messages", "/messages", "/keys"]) {
      expect(errorOf(await revoked.post(path, PUSH))).toEqual([401, "business.invalid_api_key"]);
    }
  }
  const { items } = await detached.read("/keys");
  expect(items.slice(1)).toMatchObject([
    { name: "detached", minted_by: child.id },
    { name: "heir" },
  ]);
});

test("an endpoint is checked when registered, without being looked up, and its secret is shown once", async () => {
  const { api, stranger } = await startInbox({ allowNetworks: [] });
  // Nothing is pushed here, so nothing is ever delivered to it.
  const url = "https://example.com/hooks/1234";
  const { status, body } = await api.post("/webhook-endpoints", { url });
  expect([status, body]).toEqual([
    201,
    {
      id: expect.any(String),
      url,
      description: "",
      secret: expect.stringMatching(/^whsec_\w{20,}$/),
      event_types: [],
      disabled: false,
      consecutive_failures: 0,
      created_at: expect.any(String),
      last_success_at: null,
      last_error: null,
    },
  ]);
  expect(await api.read("/webhook-endpoints")).toEqual({
    items: [{ ...body, secret: `whsec_••••••••${body.secret.slice(-4)}` }],
  });
  expect(errorOf(await api.post("/webhook-endpoints", { url }))).toEqual([
    409,
    "webhook.duplicate_url",
  ]);
  for (const bad of [
    { url: "http://example.com" },
    { url: "https://127.0.0.1/" },
    { url, event_types: ["message.sent"] },
    {},
  ]) {
    expect(errorOf(await api.post("/webhook-endpoints", bad))).toEqual([
      422,
      "common.validation_failed",
    ]);
  }
  const remove = (client) => client.request("DELETE", `/webhook-endpoints/${body.id}`);
  expect(errorOf(await remove(await stranger()))).toEqual([404, "webhook.not_found"]);
  expect([(await remove(api)).status, (await remove(api)).status]).toEqual([204, 404]);
});

test("events are signed in this API's way, and each API's endpoints hear only of their own", async () => {
  const { system, api, acme, mail, twilio, nudge, open, whatsAppReceipt } = await startInbox();
  const [hook, sendApiHook] = [await api.subscribe(), await subscribe(acme)];
  const { id } = await nudge({ ...BY_WHATSAPP, channels: ["sms", "whatsapp"] });
  await system.callBack(twilio.receipt(twilio.calls[0], "delivered"));
  await whatsAppReceipt("read");
  for (const _ of [1, 2]) await open(linkIn(mail.calls[0]), id);
  await system.drain();
  const retracted = await api.push();
  await api.do(`/messages/${retracted.id}/retract`);
  await acme.accept();
  await system.drain();

  const paid = {
    message_id: id,
    recipient_phone: "+372 •••• 0134",
    country_code: "EE",
    credits_charged: 1,
    error_code: null,
  };
  const email = { message_id: id, recipient_email: ADA, subject: PUSH.subject, channel: "email" };
  expect(Object.fromEntries(hook.events.map(({ type, data }) => [type, data]))).toEqual({
    "sms.delivered": { ...paid, channel: "sms" },
    "whatsapp.delivered": { ...paid, channel: "whatsapp" },
    "whatsapp.read": { ...paid, channel: "whatsapp" },
    "message.opened": email,
    "message.not_sent": { ...email, message_id: retracted.id, reason: "message_retracted" },
  });
  expect([hook.posts.length, sendApiHook.types]).toEqual([5, ["message.sent"]]);
  for (const { headers, body, event } of hook.posts) {
    const [, seconds, signature] = /^t=([1-9]\d*),v1=([0-9a-f]{64})$/.exec(
      headers["x-beaconbox-signature"],
    );
    expect(signature).toBe(
      createHmac("sha256", hook.secret).update(`${seconds}.${body}`).digest("hex"),
    );
    expect(Object.keys(event)).toEqual(["id", "type", "occurred_at", "data"]);
    expect(headers["x-beaconbox-delivery"]).toBe(event.id);
  }
});

test("WhatsApp's refusals and failures have their events", async () => {
  const { system, api, whatsapp, nudge, whatsAppReceipt } = await startInbox();
  const hook = await api.subscribe();
  whatsapp.next(
    (call) => call.refuse(132001),
    (call) => call.hangUp(),
  );
  for (const _ of [1, 2]) await nudge(BY_WHATSAPP);
  await whatsAppReceipt("undelivered");
  await system.drain();
  expect(
    hook.events.map(({ type, data }) => [type, data.error_code, data.credits_charged]),
  ).toEqual([
    ["whatsapp.rejected", "whatsapp.submit_refused", 0],
    ["whatsapp.failed", "whatsapp.submit_outcome_unknown", 1],
    ["whatsapp.failed", "30003", 1],
  ]);
});

test("a 400 ends an event's retries, and only days of failure disable an endpoint", async () => {
  const { system, api, acme } = await startInbox();
  await acme.set({ paused: true });
  const hook = await api.subscribe(["message.not_sent"]);
  const health = async () => (await api.read("/webhook-endpoints")).items[0];
  const raise = async (status, count) => {
    hook.respond = (response) => response.writeHead(status).end();
    await api.do("/messages/batch", { items: times(count, () => PUSH) });
    await system.drain();
    for (let tries = 0; tries < 6; tries++) await system.pass(DAY);
    return hook.posts.splice(0).length;
  };
  expect(await raise(400, 6)).toBe(6);
  expect(await health()).toMatchObject({
    disabled: false,
    consecutive_failures: 6,
    last_error: "HTTP 400",
  });
  await raise(204, 1);
  expect(await health()).toMatchObject({
    consecutive_failures: 0,
    last_error: null,
    last_success_at: expect.any(String),
  });
  expect(await raise(500, 5)).toBe(35);
  expect(await health()).toMatchObject({ disabled: true, consecutive_failures: 5 });
  expect(await raise(200, 1)).toBe(0);
});

test("a test sends one ping, answers 200 whatever the receiver does, and is limited", async () => {
  const { system, api } = await startInbox();
  const hook = await api.subscribe(["sms.failed"]);
  const elsewhere = await startReceiver();
  const test = () => api.post(`/webhook-endpoints/${hook.id}/test`);
  const before = await api.read("/webhook-endpoints");
  expect((await test()).body).toEqual({
    delivered: true,
    status_code: 200,
    error: null,
    duration_ms: expect.any(Number),
  });
  expect(hook.events).toEqual([
    { id: expect.any(String), type: "ping", occurred_at: expect.any(String), data: {} },
  ]);
  hook.respond = (response) => response.writeHead(307, { location: elsewhere.url }).end();
  expect((await test()).body).toMatchObject({
    delivered: false,
    status_code: 307,
    error: "HTTP 307",
  });
  hook.stop();
  const answers = await Promise.all(times(9, test));
  expect(answers.filter(({ status }) => status !== 200).map(errorOf)).toEqual([
    [429, "webhook.test_rate_limited"],
  ]);
  await system.pass(MINUTE);
  expect((await test()).body).toMatchObject({
    delivered: false,
    status_code: null,
    error: expect.any(String),
  });
  expect([await api.read("/webhook-endpoints"), elsewhere.posts]).toEqual([before, []]);
});

test("a command changes the channel settings of a running server", async () => {
  const { system, api, whatsapp, nudge } = await startInbox();
  const set = (...args) => system.command("inbox", "set", "acme", ...args);
  const changed = await set(
    "--sms",
    "off",
    "--whatsapp",
    "always",
    "--business-name",
    " Acme Tools ",
    "--whatsapp-template",
    "parcel",
    "--whatsapp-language",
    "et",
    "--low-balance-credits",
    "5",
  );
  expect(changed.stdout).toMatch(/SMS +off, from \+14155550100\n/);
  expect((await api.push(BY_SMS)).sms.skipped_reason).toBe("sms_disabled");
  await nudge({ ...BY_WHATSAPP, channels: null });
  expect(whatsapp.calls[0].message.template).toMatchObject({
    name: "parcel",
    language: { code: "et" },
  });
  expect(await set("--sms", "sometimes")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("on_request"),
  });
  const shown = await system.command("inbox", "show", "acme", "--json");
  expect(JSON.parse(shown.stdout)).toMatchObject({
    businessName: "Acme Tools",
    sms: "off",
    nudgeDelayMs: MINUTE,
    lowBalanceCredits: 5,
  });
});
