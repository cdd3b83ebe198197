import { expect, test } from "vitest";
import { Client, RECIPIENT, TEXT } from "../support/client.ts";
import { paidFor, times } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const mms = (...mediaUrls) => ({ type: "MMS", mediaUrls });
const latin1 = Buffer.from(JSON.stringify({ ...TEXT, body: "café" }), "latin1");

const BAD_BODIES = [
  ['{"from": ', "", "not valid JSON"],
  ["", "", "a JSON object"],
  [latin1, "", "not valid UTF-8"],
  ["[]", "", "a JSON object"],
  ["null", "", "a JSON object"],
  [{ to: undefined }, "to", "is required"],
  [{ from: undefined }, "from", "is required"],
  [{ to: 15557654321 }, "to", "a string"],
  [{ to: [RECIPIENT] }, "to", "a string"],
  [{ to: "+1555" }, "to", "possible phone number"],
  [{ to: "+999123456789" }, "to", "possible phone number"],
  [{ to: "5557654321" }, "to", "country code"],
  [{ to: `${RECIPIENT}\0` }, "to", "possible phone number"],
  [{ from: "far too long a name" }, "from", "international number"],
  [{ body: undefined }, "body", "is required"],
  [{ body: "" }, "body", "is required"],
  [{ body: 42 }, "body", "a string"],
  [{ body: "a".repeat(1601) }, "body", "1600"],
  [{ body: "a\0b" }, "body", "NUL"],
  [{ body: "a\ud83db" }, "body", "surrogate"],
  [{ type: "VOICE" }, "type", "makes no calls"],
  [{ type: "FAX" }, "type", "one of SMS, MMS"],
  [{ type: "EMAIL" }, "type", "/email/send"],
  [{ type: "TELEGRAM", from: "acme_bot" }, "to", "a chat id"],
  [{ template: { name: "hello", language: "en" } }, "template", "WHATSAPP"],
  [{ type: "WHATSAPP", template: { name: "hello", language: "en" } }, "body", "with a template"],
  [{ sendAt: "2030-01-02T03:04:05" }, "sendAt", "with its zone"],
  [{ sendAt: "2999-01-02T03:04:05Z" }, "sendAt", "366 days"],
  [{ ttlSeconds: 0 }, "ttlSeconds", "a whole number"],
  [{ mediaUrls: ["https://media.invalid/a.png"] }, "mediaUrls", "MMS"],
  [mms(), "mediaUrls", "at least one"],
  [mms(...times(11, (n) => `https://media.invalid/${n}`)), "mediaUrls", "at most 10"],
  [mms("https://media.invalid/a", "file:///a.png"), "mediaUrls[1]", "http or https"],
  [mms("https://media.invalid/\udc00"), "mediaUrls[0]", "surrogate"],
  [mms(7), "mediaUrls[0]", "a string"],
  [{ type: "MMS", mediaUrls: "https://media.invalid/a" }, "mediaUrls", "an array"],
  [{ tags: "vip" }, "tags", "an array of strings"],
  [{ tags: times(21, String) }, "tags", "at most 20"],
  [{ tags: Object.fromEntries(times(21, (n) => [`t${n}`, "v"])) }, "tags", "at most 20"],
  [{ tags: ["t".repeat(129)] }, "tags[0]", "128"],
  [{ tags: { ["t".repeat(129)]: "v" } }, "tags", "128"],
  [{ tags: { order: 7 } }, "tags.order", "a string"],
  [{ tags: { "a\0": "v" } }, "tags", "NUL"],
];

test("a bad body gets a 400 that names the field, and leaves the key unused", async () => {
  const { system, twilio, acme } = await startWithAccount();
  for (const [content, path, problem] of BAD_BODIES) {
    const { status, body, headers } = await acme.send(content, { key: "k" });
    expect({ status, body }, JSON.stringify(content)).toEqual({
      status: 400,
      body: {
        code: "validation_error",
        message: expect.stringContaining(problem),
        error: body.message,
        requestId: headers["x-request-id"],
        details: [{ path, message: expect.stringContaining(path) }],
      },
    });
  }

  expect(await acme.send({}, { key: "k" })).toMatchObject({ status: 202, replayed: false });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("an oversize body or another content type is refused, and leaves the key unused", async () => {
  const { acme } = await startWithAccount();
  expect(await acme.send({ padding: "a".repeat(140_000) }, { key: "k" })).toMatchObject({
    status: 413,
    body: { code: "payload_too_large", message: expect.stringContaining("131072 bytes") },
  });
  expect(
    await acme.send({}, { key: "k", headers: { "content-type": "text/plain" } }),
  ).toMatchObject({ status: 415, body: { message: expect.stringContaining("application/json") } });
  expect(await acme.send({}, { key: "k" })).toMatchObject({ status: 202, replayed: false });
});

test("text reaches the provider and the look-up exactly as it was sent", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const body = `a&To=+1900 100% "quoted" \\u0000 '); drop table messages;--\r\n\t<b>😎\u2028 `;
  const tags = JSON.parse('{"__proto__": "x", "constructor": "{a,b}"}');
  const id = await acme.accept({ body, tags });
  await system.drain();

  const { text } = await acme.get(`/messaging/sends/${id}`);
  expect(twilio.bodies).toEqual([body]);
  expect(twilio.accepted[0].form.getAll("To")).toEqual([RECIPIENT]);
  expect(JSON.parse(text).body).toBe(body);
  expect(text).toContain(JSON.stringify(tags));
});

test("the largest valid send is accepted, even with a byte-order mark", async () => {
  const { acme } = await startWithAccount();
  const content = {
    ...TEXT,
    ...mms(...times(10, (n) => `https://media.invalid/${n}`.padEnd(2048, "a"))),
    body: "😎".repeat(1600),
    tags: Object.fromEntries(times(20, (n) => [`${n}`.padEnd(128, "é"), "😎".repeat(128)])),
  };
  const escaped = JSON.stringify(content).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const headers = { "content-type": "application/json; charset=UTF-8" };
  expect(await acme.message(await acme.accept(`\ufeff${escaped}`, { headers }))).toMatchObject(
    content,
  );
});

test("a wrong credential gets 401 on every route, before anything else is judged", async () => {
  const { system, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  const id = await acme.accept({}, { key: "k" });
  const { accessKeyId, secretAccessKey } = acme.credential;

  for (const credential of [
    { accessKeyId, secretAccessKey: "" },
    { accessKeyId, secretAccessKey: `${secretAccessKey}x` },
    { accessKeyId, secretAccessKey: globex.credential.secretAccessKey },
    { accessKeyId: "ak_unknown", secretAccessKey },
  ]) {
    const stranger = new Client(credential, system.nodes);
    for (const answer of [
      await stranger.send("{", { key: "not valid" }),
      await stranger.get(`/messaging/sends/${id}`),
      await stranger.get("/messaging/sends?idempotencyKey=k"),
      await stranger.get("/messaging/messages"),
    ]) {
      expect(answer).toMatchObject({ status: 401, body: { code: "unauthorized" } });
    }
  }
});

test("an unknown route or a broken URL gets the usual error body and a request id", async () => {
  const { acme } = await startWithAccount();
  for (const [path, status] of [
    ["/nowhere", 404],
    ["/messaging/sends/%zz", 400],
    ["/messaging/sends/%00", 404],
    [`/messaging/sends/${"a".repeat(500)}`, 404],
  ]) {
    const answer = await acme.get(path);
    expect(answer, path).toMatchObject({
      status,
      body: { code: expect.any(String), requestId: answer.headers["x-request-id"] },
    });
  }
});
