import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { whatsapp } from "../../src/providers/whatsapp/index.ts";
import { FakeWhatsApp, PHONE_NUMBER_ID, VERIFY_TOKEN } from "../fakes/whatsapp.ts";

const attempt = { messageId: "msg_1", number: 2 };
const [business, person] = ["+14155550100", "+15557654321"];
const message = {
  attempt,
  type: "whatsapp",
  from: business,
  to: person,
  body: "Hello",
  mediaUrls: [],
};

async function startAdapter(settings) {
  const fake = await new FakeWhatsApp().start();
  const adapter = whatsapp.create({ ...fake.settings, ...settings }, {});
  onTestFinished(() => fake.stop());
  const send = (changes) => adapter.send({ ...message, ...changes }, performance.now() + 60_000);
  return { fake, adapter, send, read: adapter.readCallback };
}

test("a text carries its attempt, and goes to the configured version and number", async () => {
  const { fake, send } = await startAdapter({ apiVersion: "v24.0" });

  expect(await send()).toEqual({ kind: "accepted", providerRef: fake.accepted[0].id });
  expect(fake.accepted[0].request.url).toBe(`/v24.0/${PHONE_NUMBER_ID}/messages`);
  expect(fake.accepted[0].message).toEqual({
    messaging_product: "whatsapp",
    recipient_type: "individual",
    to: person,
    type: "text",
    text: { body: "Hello" },
    biz_opaque_callback_data: "msg_1-2",
  });
});

test("a template's parameters fill its body in order, and none means no component", async () => {
  const { fake, send } = await startAdapter();
  for (const parameters of [["Pat", "9:30"], []]) {
    await send({ body: "", template: { name: "visit", language: "pt_BR", parameters } });
  }

  const named = { name: "visit", language: { policy: "deterministic", code: "pt_BR" } };
  const parameters = ["Pat", "9:30"].map((text) => ({ type: "text", text }));
  expect(fake.accepted.map((call) => call.message.template)).toEqual([
    { ...named, components: [{ type: "body", parameters }] },
    named,
  ]);
});

test("a message held for a quality check is accepted", async () => {
  const { fake, send } = await startAdapter();
  const messages = [{ id: "wamid.A=", message_status: "held_for_quality_assessment" }];
  fake.next((call) => call.answer(200, { messages }));
  expect(await send()).toEqual({ kind: "accepted", providerRef: "wamid.A=" });
});

test.each([
  [100, "rejected", "whatsapp_100"],
  [131026, "rejected", "30003"],
  [131047, "rejected", "whatsapp_131047"],
  [131049, "rejected", "30007"],
  [131050, "rejected", "21610"],
  [132001, "rejected", "whatsapp_132001"],
  [0, "unavailable", "credentials_refused"],
  [190, "unavailable", "credentials_refused"],
  [200, "unavailable", "credentials_refused"],
  [4, "unavailable", "throttled"],
  [130429, "unavailable", "throttled"],
  [131042, "unavailable", "whatsapp_131042"],
  [131048, "unavailable", "whatsapp_131048"],
  [2, "unknown", "whatsapp_2"],
  [131000, "unknown", "whatsapp_131000"],
  [139999, "unknown", "whatsapp_139999"],
])("error %i is %s", async (metaCode, kind, code) => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.refuse(metaCode));
  expect(await send()).toEqual({ kind, code });
});

test("writing too often to one person holds up only that person", async () => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.refuse(131056));
  expect(await send()).toEqual({
    kind: "unavailable",
    code: "whatsapp_131056",
    retryAfterMs: 6000,
    recipientOnly: true,
  });
});

test("a wrong phone number id holds the queue, though Meta calls it a bad parameter", async () => {
  const { send } = await startAdapter({ phoneNumberId: "1" });
  expect(await send()).toEqual({ kind: "unavailable", code: "credentials_refused" });
});

test.each([
  [200, { messages: [] }],
  [401, "Unauthorized"],
  [429, { error: { code: 4 } }],
  [500, { error: { code: 130429, type: "OAuthException" } }],
])("a %i with %j is unknown", async (status, body) => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.answer(status, body));
  expect(await send()).toEqual({ kind: "unknown", code: `http_${status}` });
});

test.each([
  ["sent", {}, { outcome: "sent" }],
  ["delivered", {}, { outcome: "delivered" }],
  ["read", {}, { outcome: "read" }],
  ["played", {}, { outcome: "read" }],
  ["failed", { errors: [{ code: 131050 }] }, { outcome: "undelivered", code: "21610" }],
  ["failed", { errors: [{ code: 131047 }] }, { outcome: "undelivered", code: "whatsapp_131047" }],
  ["failed", {}, { outcome: "undelivered", code: "30008" }],
])("the status %s %j is a receipt", async (status, fields, news) => {
  const { fake, send, read } = await startAdapter();
  const { providerRef } = await send();
  const { receipts } = read(fake.receipt(fake.calls[0], status, { fields }));
  expect(receipts).toEqual([{ attempt, providerRef, ...news }]);
});

test("another program's status, an unused one and Meta's notices are verified and empty", async () => {
  const { fake, send, read } = await startAdapter();
  await send();
  for (const callback of [
    fake.receipt(fake.calls[0], "sent", { fields: { biz_opaque_callback_data: undefined } }),
    fake.receipt(fake.calls[0], "sent", { fields: { biz_opaque_callback_data: "theirs" } }),
    fake.receipt(fake.calls[0], "deleted"),
    fake.reply({ id: "wamid.1", from: person, fields: { type: "system" } }),
    fake.batch([fake.entry({ event: "APPROVED" }, { field: "message_template_status_update" })]),
  ]) {
    expect(read(callback)).toEqual({ kind: "verified", receipts: [], inbound: [] });
  }
});

test("an odd item at any level of a batch loses none of the others", async () => {
  const { fake, read } = await startAdapter();
  const status = (id) => ({ id, status: "sent", biz_opaque_callback_data: "msg_1-2" });
  const text = (id) => ({ id, from: "15557654321", type: "text", text: { body: "Hi" } });

  await fc.assert(
    fc.property(fc.jsonValue(), (odd) => {
      const { receipts, inbound } = read(
        fake.batch([
          odd,
          { changes: odd },
          { changes: [odd, { value: odd }, { value: { statuses: [odd, status("a")] } }] },
          fake.entry({ statuses: odd, user_preferences: [odd], messages: [odd, text("b")] }),
          fake.entry({ metadata: odd, messages: [{ ...text("c"), text: odd, timestamp: odd }] }),
          fake.entry({ statuses: [{ ...status("d"), errors: odd }] }),
        ]),
      );
      expect(receipts.map(({ providerRef }) => providerRef)).toEqual(["a", "d"]);
      expect(inbound.map(({ providerRef }) => providerRef)).toEqual(["b", "c"]);
    }),
  );
});

test("a reply is from the id as Meta reports it, and to the business's number", async () => {
  const { fake, read } = await startAdapter();
  const metadata = { display_phone_number: "+1 415-555-0100", phone_number_id: PHONE_NUMBER_ID };
  const text = { type: "text", text: { body: "Olá" } };
  const messages = [{ id: "wamid.1", from: "551187654321", timestamp: "1767225600", ...text }];

  expect(read(fake.batch([fake.entry({ metadata, messages })])).inbound).toEqual([
    {
      providerRef: "wamid.1",
      type: "whatsapp",
      from: "+551187654321",
      to: [business],
      content: { body: "Olá" },
      sentAtMs: 1_767_225_600_000,
    },
  ]);
});

test.each([
  ["button", { payload: "p1", text: "Stop" }, "Stop"],
  ["interactive", { type: "button_reply", button_reply: { id: "b1", title: "Yes" } }, "Yes"],
  ["interactive", { type: "list_reply", list_reply: { id: "r1", title: "9:30" } }, "9:30"],
  ["reaction", { message_id: "wamid.0", emoji: "👍" }, "👍"],
  ["image", { id: "1", caption: "My card" }, "My card"],
  ["audio", { id: "1" }, ""],
])("the %s %j has the body %j", async (type, content, body) => {
  const { fake, read } = await startAdapter();
  const reply = { id: "wamid.1", from: person, to: business, fields: { type, [type]: content } };
  expect(read(fake.reply(reply)).inbound).toMatchObject([{ content: { body } }]);
});

test("a change of preference is an intent with no content, and only a repeat shares its id", async () => {
  const { fake, read } = await startAdapter();
  const change = (value, timestamp) =>
    read(fake.preference({ from: person, to: business, value, timestamp })).inbound[0];
  const changes = [change("stop", 1), change("stop", 1), change("resume", 1), change("stop", 2)];

  expect(changes[0]).toEqual({
    providerRef: changes[1].providerRef,
    type: "whatsapp",
    from: person,
    to: [business],
    intent: "stop",
    sentAtMs: 1000,
  });
  expect(changes[2].intent).toBe("start");
  expect(new Set(changes.map(({ providerRef }) => providerRef)).size).toBe(3);
});

test("the signature is checked before the body is read", async () => {
  const { fake, read } = await startAdapter();
  const callbacks = [
    fake.signed("{"),
    fake.signed("{", { forged: true }),
    { ...fake.batch([]), headers: {} },
    { ...fake.batch([]), body: fake.batch([{}]).body },
  ];
  expect(callbacks.map((each) => read(each).kind)).toEqual([
    "malformed",
    "forged",
    "forged",
    "forged",
  ]);
});

test("the handshake is echoed only for a subscription with the right token", async () => {
  const { adapter } = await startAdapter();
  const shake = (mode, token) =>
    adapter.readHandshake(
      new URLSearchParams({ "hub.mode": mode, "hub.verify_token": token, "hub.challenge": "42" }),
    );

  expect(shake("subscribe", VERIFY_TOKEN)).toBe("42");
  expect(shake("subscribe", "another")).toBeUndefined();
  expect(shake("unsubscribe", VERIFY_TOKEN)).toBeUndefined();
});

test("without their secrets there are no callbacks and no handshake", async () => {
  const { adapter } = await startAdapter({ appSecret: undefined, verifyToken: undefined });
  expect([adapter.readCallback, adapter.readHandshake]).toEqual([undefined, undefined]);
});
