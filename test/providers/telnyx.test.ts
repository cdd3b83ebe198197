import Schema from "typebox/schema";
import { describe, expect, onTestFinished, test } from "vitest";
import { telnyx } from "../../src/providers/telnyx/index.ts";
import { FakeTelnyx, PROFILE_ID } from "../fakes/telnyx.ts";

const callbackUrl = "https://gateway.example/callbacks/main";
const attempt = { messageId: "msg_1", number: 2 };
const from = "+14155550100";
const to = "+15557654321";
const message = { attempt, type: "sms", from, to, body: "Hello", mediaUrls: [] };

async function startAdapter(settings = {}, context = { callbackUrl }) {
  const fake = await new FakeTelnyx().start();
  const adapter = telnyx.create({ ...fake.settings, ...settings }, context);
  onTestFinished(() => fake.stop());
  const send = (changes) => adapter.send({ ...message, ...changes }, performance.now() + 60_000);
  return { fake, send, read: adapter.readCallback };
}

async function outcomeWhen(behaviour) {
  const { fake, send } = await startAdapter();
  fake.next(behaviour);
  return send();
}

async function afterOneSend() {
  const { fake, send, read } = await startAdapter();
  await send();
  return { fake, read, call: fake.calls[0] };
}

describe("sending", () => {
  test("a text carries its attempt in the webhook's URL", async () => {
    const { fake, send } = await startAdapter();
    expect(await send()).toEqual({ kind: "accepted", providerRef: fake.calls[0].id });
    const webhook_url = `${callbackUrl}?attempt=msg_1-2`;
    expect(fake.calls[0].json).toEqual({ from, to, type: "SMS", text: "Hello", webhook_url });
  });

  test("a picture needs no text", async () => {
    const { fake, send } = await startAdapter();
    const mediaUrls = ["https://media.example/a.png"];
    await send({ type: "mms", body: "", mediaUrls });
    expect(fake.accepted[0].json).toMatchObject({ type: "MMS", media_urls: mediaUrls });
    expect(fake.accepted[0].json).not.toHaveProperty("text");
  });

  test("the profile is named for an alphanumeric sender only", async () => {
    const { fake, send } = await startAdapter({ messagingProfileId: PROFILE_ID });
    for (const sender of ["Acme", from, "12345"]) await send({ from: sender });
    const profiles = fake.accepted.map(({ json }) => json.messaging_profile_id);
    expect(profiles).toEqual([PROFILE_ID, undefined, undefined]);
  });

  test.each([
    ["public key", { publicKey: undefined }, { callbackUrl }],
    ["public URL", {}, {}],
  ])("with no %s, callbacks are neither asked for nor read", async (_, settings, context) => {
    const { fake, send, read } = await startAdapter(settings, context);
    await send();
    expect(fake.accepted[0].json).not.toHaveProperty("webhook_url");
    expect(read).toBeUndefined();
  });

  test("a public key or profile id of the wrong form is refused at start-up", () => {
    const changes = [
      { messagingProfileId: PROFILE_ID },
      { messagingProfileId: "Acme" },
      { publicKey: "c2hvcnQ=" },
    ];
    const isValid = (change) =>
      Schema.Check(telnyx.settings, { ...new FakeTelnyx().settings, ...change });
    expect(changes.map(isValid)).toEqual([true, false, false]);
  });

  test.each([
    [400, "40310", "rejected", "telnyx_40310"],
    [403, "40300", "rejected", "21610"],
    [400, "40305", "rejected", "21611"],
    [422, 40322, "rejected", "30007"],
    [401, "10009", "unavailable", "credentials_refused"],
    [403, "10010", "unavailable", "credentials_refused"],
    [402, "20999", "unavailable", "telnyx_20999"],
    [403, "20100", "unavailable", "telnyx_20100"],
    [403, "40312", "unavailable", "telnyx_40312"],
    [403, "40318", "unavailable", "telnyx_40318"],
    [403, "40333", "unavailable", "telnyx_40333"],
    [404, "10005", "unavailable", "telnyx_10005"],
    [400, "10007", "unknown", "http_400"],
    [400, to, "unknown", "http_400"],
    [408, "10008", "unknown", "http_408"],
    [503, "40318", "unknown", "http_503"],
  ])("a %i with the code %s is %s, as %s", async (status, theirs, kind, code) => {
    expect(await outcomeWhen((call) => call.refuse(status, theirs))).toEqual({ kind, code });
  });

  test("a 429 passes on how long to wait", async () => {
    const outcome = await outcomeWhen((call) => call.throttle(7));
    expect(outcome).toEqual({ kind: "unavailable", code: "throttled", retryAfterMs: 7000 });
  });

  test.each([200, 400, 401, 429])("a %i without Telnyx's body is unknown", async (status) => {
    const outcome = await outcomeWhen((call) => call.answer(status, { errors: [] }));
    expect(outcome).toEqual({ kind: "unknown", code: `http_${status}` });
  });

  test("a 200 whose body is cut short is accepted without an id", async () => {
    const outcome = await outcomeWhen(({ response, hangUp }) => response.write("{", hangUp));
    expect(outcome).toEqual({ kind: "accepted" });
  });
});

describe("receipts", () => {
  test.each([
    ["sent", [], "sent", undefined],
    ["delivery_unconfirmed", [], "sent", undefined],
    ["delivered", null, "delivered", undefined],
    ["expired", [], "undelivered", "30008"],
    ["sending_failed", [{ code: "40010" }], "undelivered", "telnyx_40010"],
    ["delivery_failed", [{ code: "40001" }], "undelivered", "30006"],
    ["delivery_failed", [{ code: "40300", title: "Blocked by STOP" }], "undelivered", "21610"],
    ["delivery_failed", [{ code: "40300", title: "Unreachable" }], "undelivered", "telnyx_40300"],
  ])("%s with the errors %j is %s", async (status, errors, outcome, code) => {
    const { fake, read, call } = await afterOneSend();
    expect(read(fake.receipt(call, status, { fields: { errors } }))).toEqual({
      kind: "verified",
      receipts: [{ attempt, outcome, providerRef: call.id, code }],
    });
  });

  test.each([
    ["both fields", {}],
    ["webhook_url", { meta: null }],
    ["delivered_to", { fields: { webhook_url: null } }],
  ])("a receipt that names its URL in %s is good for no other attempt", async (_, options) => {
    const { fake, read, call } = await afterOneSend();
    const receipt = fake.receipt(call, "delivered", options);
    expect(read(receipt).receipts).toMatchObject([{ attempt }]);
    expect(read({ ...receipt, search: "" }).receipts).toMatchObject([{ attempt }]);
    for (const search of ["?attempt=msg_9-2", "?attempt=msg_1-1"]) {
      expect(read({ ...receipt, search })).toEqual({ kind: "forged" });
    }
  });

  test("a receipt that names no URL belongs to the one it was posted to", async () => {
    const { fake, read, call } = await afterOneSend();
    const receipt = fake.receipt(call, "delivered", { meta: null, fields: { webhook_url: "" } });
    expect(read(receipt).receipts).toMatchObject([{ attempt }]);
  });

  test("another program's receipt is acknowledged, and cannot pass for ours", async () => {
    const { fake, read, call } = await afterOneSend();
    const fields = { webhook_url: callbackUrl };
    const receipt = fake.receipt(call, "delivered", { url: callbackUrl, fields });
    expect(read(receipt)).toEqual({ kind: "verified" });
    expect(read({ ...receipt, search: "?attempt=msg_1-2" })).toEqual({ kind: "forged" });
  });

  test("a signature that is wrong, missing or out of date is forged", async () => {
    const { fake, read, call } = await afterOneSend();
    const receipt = fake.receipt(call, "delivered");
    const withHeader = (name, value) => ({
      ...receipt,
      headers: { ...receipt.headers, [name]: value },
    });
    const callbacks = [
      fake.receipt(call, "delivered", { forged: true }),
      fake.receipt(call, "delivered", { atMs: Date.now() - 600_000 }),
      fake.receipt(call, "delivered", { atMs: Date.now() + 600_000 }),
      { ...receipt, body: Buffer.from(`${receipt.body} `) },
      { ...receipt, headers: {} },
      withHeader("telnyx-timestamp", String(receipt.headers["telnyx-timestamp"] - 1)),
      ...[undefined, "", "%%", "AAAA"].map((value) =>
        withHeader("telnyx-signature-ed25519", value),
      ),
    ];
    for (const callback of callbacks) expect(read(callback)).toEqual({ kind: "forged" });
  });

  test("a signed body of the wrong shape is malformed, and an unused event is not", async () => {
    const { fake, read } = await startAdapter();
    const callbacks = [
      ...["", "{", "null"].map((body) => fake.signed(body, callbackUrl)),
      fake.event("message.finalized", { id: "a", to: [] }, callbackUrl),
      fake.event("message.received", { id: "a" }, callbackUrl),
    ];
    for (const callback of callbacks) expect(read(callback).kind).toBe("malformed");
    expect(read(fake.event("call.answered", {}, callbackUrl))).toEqual({ kind: "verified" });
  });
});

describe("replies", () => {
  async function readReply(text, fields) {
    const { fake, read } = await startAdapter();
    return read(fake.reply({ id: "in-1", from: to, to: from, text, fields }, { callbackUrl }));
  }

  test("a picture with no text keeps its media and its time", async () => {
    const url = "https://media.example/b.jpg";
    const fields = { type: "MMS", media: [{ url }], received_at: "2026-01-02T03:04:05.006+00:00" };
    expect((await readReply(null, fields)).inbound).toEqual([
      {
        providerRef: "in-1",
        type: "mms",
        from: to,
        to: [from],
        content: { body: "", mediaUrls: [url] },
        answered: false,
        sentAtMs: Date.UTC(2026, 0, 2, 3, 4, 5, 6),
      },
    ]);
  });

  test.each([
    ["Arret", "STOP", "stop", true],
    ["Join", "START", "start", true],
    ["Help", "HELP", "help", true],
    [" Stop all\n", null, "stop", true],
    ["unstop", undefined, "start", true],
    ["Help", null, undefined, false],
    ["Please stop", null, undefined, false],
  ])("%j with autoresponse_type %s has the intent %s", async (text, type, intent, answered) => {
    const { inbound } = await readReply(text, { autoresponse_type: type });
    expect(inbound).toMatchObject([{ content: { body: text }, intent, answered }]);
  });
});
