import { expect, test } from "vitest";
import { RECIPIENT, SENDER, TEXT } from "../support/client.ts";
import { DAY, times } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/);

test("a message is found by its id, at its current status", async () => {
  const { system, acme } = await startWithAccount();
  const content = {
    type: "MMS",
    body: "Menu",
    mediaUrls: ["https://media.invalid/m"],
    tags: ["a"],
  };
  const messageId = await acme.accept({ ...content, to: "+1 555-765-4321" });
  await system.drain();

  expect(await acme.message(messageId)).toEqual({
    ...content,
    messageId,
    chargedMicros: 13_500,
    status: "SENT",
    from: SENDER,
    to: RECIPIENT,
    direction: "OUTBOUND",
    segments: 1,
    priceMicros: 13_500,
    sandbox: false,
    errorCode: null,
    createdAt: TIME,
    updatedAt: TIME,
  });
  expect(await acme.get("/messaging/sends/msg_none")).toMatchObject({
    status: 404,
    body: { code: "not_found" },
  });
});

test("a message is found by its key for as long as the key is kept", async () => {
  const { system, acme } = await startWithAccount();
  const find = (key) => acme.get(`/messaging/sends?idempotencyKey=${key}`);
  const awkward = "a/b?c=d&e#f%20+g";
  const id = await acme.accept({}, { key: awkward });
  const plusId = await acme.accept({}, { key: `order:${RECIPIENT}` });
  await acme.send({ from: "+14155550199" }, { key: "refused" });
  await system.drain();

  expect((await find(encodeURIComponent(awkward))).body).toEqual(await acme.message(id));
  expect((await find(`order:${RECIPIENT}`)).body.messageId).toBe(plusId);
  expect(await find("refused")).toMatchObject({
    status: 404,
    body: { refusal: { status: 422, code: "sender_not_provisioned" } },
  });
  expect((await find("unused")).status).toBe(404);
  expect((await find("")).body.code).toBe("invalid_idempotency_key");
  expect((await acme.get("/messaging/sends")).body.message).toBe("idempotencyKey is required.");
  system.advance(91 * DAY);
  expect((await find(encodeURIComponent(awkward))).status).toBe(404);
});

test("history is newest first, paged and filtered", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.addSender("Acme");
  twilio.next((call) => call.refuse(400, 21211));
  for (const content of [
    { body: "a", tags: ["vip", "vip", "100%"] },
    { body: "b", tags: { campaign: "spring" }, to: "+447400123456" },
    { body: "c", from: "Acme", tags: { campaign: "autumn" } },
    { body: "d", type: "MMS", mediaUrls: ["https://media.invalid/d"] },
  ]) {
    await acme.accept(content);
    await system.drain();
    system.advance(DAY);
  }
  const list = async (query) => (await acme.get(`/messaging/messages?${query}`)).body;
  const { createdAt } = (await list("")).messages[1];

  for (const [query, bodies] of [
    ["", "dcba"],
    ["status=&to=", "dcba"],
    ["status=FAILED", "a"],
    ["status=sent", "dcb"],
    ["status=RECEIVED", ""],
    ["direction=OUTBOUND", "dcba"],
    ["direction=INBOUND", ""],
    ["type=MMS", "d"],
    ["from=Acme", "c"],
    ["to=%2B44%207400%20123456", "b"],
    [`to=${RECIPIENT}&from=${SENDER}`, "da"],
    ["tag=vip", "a"],
    ["tag=%25", ""],
    ["tag=campaign", "cb"],
    ["tag=campaign:spring", "b"],
    [`since=${createdAt}`, "dc"],
    [`until=${createdAt.replace("Z", "+00:00")}`, "ba"],
    ["since=2001-01-01&until=2001-01-02", ""],
  ]) {
    const { messages, total } = await list(query);
    expect([messages.map((message) => message.body).join(""), total], query).toEqual([
      bodies,
      bodies.length,
    ]);
  }
  expect(await list("")).toMatchObject({ page: 1, limit: 50 });
  expect(await list("limit=500")).toMatchObject({ limit: 100 });
  expect(await list("limit=3&page=2")).toMatchObject({ messages: [{ body: "a" }], total: 4 });
  expect(await list("limit=2&page=2")).toMatchObject({ messages: [{}, {}], total: 4 });
  expect(await list("page=999999999")).toMatchObject({ messages: [], total: 4 });
});

test("history finds an account's queued and unknown messages, in a short queue and in a long one", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const other = await system.account({ name: "other", sender: "+14155550199" });
  twilio.next((call) => call.hangUp());
  const unknown = await acme.accept();
  await system.drain();
  const sendAt = new Date(Date.now() + DAY).toISOString();
  const queued = await acme.accept({ sendAt });
  const messages = times(700, () => ({ ...TEXT, from: "+14155550199", sendAt }));
  for (const waiting of [700, 1400, 2100]) {
    await other.post("/messaging/batch", { messages });
    expect(await other.count("status=queued")).toBe(waiting);
    for (const [status, messageId] of Object.entries({ queued, unknown })) {
      const { body } = await acme.get(`/messaging/messages?status=${status}`);
      expect(body).toMatchObject({ messages: [{ messageId }], total: 1 });
    }
  }
});

test("a bad filter gets a 400 that names it", async () => {
  const { acme } = await startWithAccount();
  for (const query of [
    "page=0",
    "limit=ten",
    "status=LOST",
    "status=SENT&status=FAILED",
    "direction=up",
    "to=555 12?",
    "tag=%00",
    "since=yesterday",
    "since=2030-02-30",
    "until=2030-01-02T03:04:05",
  ]) {
    expect(await acme.get(`/messaging/messages?${query}`), query).toMatchObject({
      status: 400,
      body: { details: [{ path: query.split("=")[0] }] },
    });
  }
});
