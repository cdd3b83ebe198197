// The client against a server that answers from a script, so that every row of the table is met.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { InboxClient, SendClient } from "../../client/src/index.ts";
import { TEXT } from "../support/client.ts";
import { times } from "../support/helpers.ts";
import { freePort, listen } from "../support/ports.ts";

const PUSH = { recipient_email: "ada@example.org", subject: "Hi", body: "Hello" };
const CREDENTIAL = { accessKeyId: "id", secretAccessKey: "secret" };

const cut = (response) => response.destroy();
const silence = () => {};
const halfAnswer = (response) =>
  response.writeHead(202).write('{"messageId":', () => response.destroy());
const raw = (status, body, headers) => (response) => response.writeHead(status, headers).end(body);
const answer = (status, code, headers) =>
  raw(status, JSON.stringify({ code, error_code: code, message: "Why", detail: "Why" }), {
    "x-request-id": "req_1",
    ...headers,
  });

/** Once the script has run out, it accepts. */
async function scripted(script, options = {}) {
  const requests = [];
  const waits = [];
  const server = createServer(async (request, response) => {
    requests.push({
      url: request.url,
      key: request.headers["idempotency-key"],
      body: await text(request),
    });
    (script[requests.length - 1] ?? raw(202, '{"messageId":"msg_1","nudged":true}'))(response);
  });
  const url = `http://127.0.0.1:${await listen(server)}/base/`;
  onTestFinished(() => server.close().closeAllConnections());
  const settings = { url, ...CREDENTIAL, sleep: async (ms) => void waits.push(ms), ...options };
  return { requests, waits, send: new SendClient(settings), inbox: new InboxClient(settings) };
}

const failureOf = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

const RETRIED_BY_BOTH = [
  cut,
  halfAnswer,
  raw(200, '{"status":"ok"}'),
  raw(408, ""),
  raw(429, "Slow down"),
  raw(502, ""),
  answer(500, "internal_error"),
];

test("whatever leaves doubt is retried with the same key and bytes, even if the caller changes the message", async () => {
  const script = [
    ...RETRIED_BY_BOTH,
    answer(409, "idempotency_in_progress"),
    answer(503, "send_outcome_unknown"),
  ];
  const { send, requests } = await scripted(script, { retries: script.length });
  const message = { ...TEXT };
  const sending = send.send(message);
  message.body = "Changed";
  const { messageId, idempotencyKey: key } = await sending;
  expect(messageId).toBe("msg_1");
  expect(requests).toEqual(
    times(script.length + 1, () => ({
      url: "/base/messaging/send",
      key,
      body: JSON.stringify(TEXT),
    })),
  );
  expect((await send.send(TEXT)).idempotencyKey).not.toBe(key);
});

test("the inbox client also retries its own 429 and a request in progress", async () => {
  const script = [
    ...RETRIED_BY_BOTH,
    answer(429, "common.rate_limited"),
    answer(409, "idempotency.request_in_progress"),
  ];
  const { inbox, requests } = await scripted(script, { retries: script.length });
  await inbox.push(PUSH, { idempotencyKey: "k" });
  expect(requests).toEqual(
    times(script.length + 1, () => ({
      url: "/base/api/v1/messages",
      key: "k",
      body: JSON.stringify(PUSH),
    })),
  );
});

test.for([
  // Whether it may have been sent: on a first try, and after a try that was lost.
  [400, "invalid_idempotency_key", "ValidationError", "fix", false, true],
  [400, "validation_error", "ValidationError", "fix", false, true],
  [401, "unauthorized", "AuthenticationError", "fix", false, true],
  [403, "forbidden", "PermissionError", "fix", false, true],
  [413, "payload_too_large", "ValidationError", "fix", false, true],
  [409, "idempotency_conflict", "KeyConflictError", "fix", true, true],
  [409, "send_outcome_unknown", "InterruptedSendError", "investigate", true, true],
  [402, "insufficient_balance", "InsufficientBalanceError", "new_key", false, false],
  [403, "plan_restricted", "RefusedError", "new_key", false, false],
  [422, "recipient_opted_out", "OptedOutError", "new_key", false, false],
  [422, "sender_not_provisioned", "RefusedError", "new_key", false, false],
  [429, "rate_limited", "RateLimitError", "new_key", false, false],
  [429, "quota_exceeded", "QuotaExceededError", "new_key", false, false],
])(
  "%i %s is not retried, and is a %s",
  async ([status, code, name, remedy, atFirst, afterLoss]) => {
    const final = answer(status, code);
    const { send, requests } = await scripted([final, cut, final, final]);
    const error = { name, status, code, remedy, message: "Why", requestId: "req_1" };
    expect(await failureOf(send.send(TEXT))).toMatchObject({
      ...error,
      mayHaveBeenSent: atFirst,
      tries: 1,
      idempotencyKey: requests[0].key,
    });
    expect(await failureOf(send.send(TEXT))).toMatchObject({
      ...error,
      mayHaveBeenSent: afterLoss,
      tries: 2,
    });
    // An earlier run of the caller's job may have used its key.
    expect((await failureOf(send.send(TEXT, { idempotencyKey: "k" }))).mayHaveBeenSent).toBe(
      afterLoss,
    );
    expect(requests).toHaveLength(4);
  },
);

test.for([
  [401, "business.invalid_api_key", "AuthenticationError"],
  [404, "message.not_found", "NotFoundError"],
  [409, "idempotency.key_reused", "KeyConflictError"],
  [409, "request.conflict", "ConflictError"],
  [422, "common.validation_failed", "ValidationError"],
])("the inbox API's %i %s is not retried", async ([status, code, name]) => {
  const { inbox } = await scripted([answer(status, code)]);
  expect(await failureOf(inbox.push(PUSH))).toMatchObject({ name, code, tries: 1 });
});

test("waits are spread over the whole of a window that doubles", async () => {
  const runs = await Promise.all(
    times(40, async () => {
      const { send, waits } = await scripted(times(9, () => answer(503, "overloaded")));
      expect(await failureOf(send.send(TEXT))).toMatchObject({
        name: "UnavailableError",
        remedy: "retry",
        tries: 9,
      });
      return waits;
    }),
  );
  const windows = [250, 500, 1000, 2000, 4000, 8000, 10_000, 10_000];
  windows.forEach((windowMs, index) => {
    const shares = runs.map((waits) => waits[index] / windowMs);
    expect([Math.min(...shares) < 0.5, Math.max(...shares) > 0.5, Math.max(...shares) < 1]).toEqual(
      [true, true, true],
    );
  });
});

test("Retry-After is waited in full, unless it is too long to wait at all", async () => {
  const after = (value) => answer(503, "overloaded", { "retry-after": value });
  const inFiftySeconds = new Date(Date.now() + 50_000).toUTCString();
  const { send, waits } = await scripted([
    after("30"),
    after("1.5"),
    after(inFiftySeconds),
    after("61"),
  ]);
  expect(await failureOf(send.send(TEXT))).toMatchObject({ tries: 4, retryAfterMs: 61_000 });
  expect([waits[0] >= 30_000, waits[1] >= 1500, waits[2] >= 20_000]).toEqual([true, true, true]);
});

test("with retries off, a timeout is one try whose error holds the key", async () => {
  const { send, waits } = await scripted([silence], { retries: 0, timeoutMs: 50 });
  expect(await failureOf(send.send(TEXT, { idempotencyKey: "job-7" }))).toMatchObject({
    name: "ConnectionError",
    code: "timeout",
    idempotencyKey: "job-7",
    mayHaveBeenSent: true,
    tries: 1,
  });
  expect(waits).toEqual([]);
});

test("a server that was never reached was sent nothing", async () => {
  const send = new SendClient({
    url: `http://127.0.0.1:${await freePort()}`,
    ...CREDENTIAL,
    retries: 0,
  });
  expect(await failureOf(send.send(TEXT))).toMatchObject({
    name: "ConnectionError",
    mayHaveBeenSent: false,
  });
});

test("an abort ends the call, and says whether anything left", async () => {
  const controller = new AbortController();
  const { send, requests } = await scripted([() => controller.abort()]);
  for (const mayHaveBeenSent of [true, false])
    expect(await failureOf(send.send(TEXT, { signal: controller.signal }))).toMatchObject({
      name: "AbortedError",
      mayHaveBeenSent,
    });
  expect(requests).toHaveLength(1);
});

test("no answer but Sendonce's own counts as acceptance", async () => {
  const { send } = await scripted([raw(204), raw(200, "[]"), raw(200, "<html>"), raw(408, "")]);
  expect(await failureOf(send.send(TEXT, { retries: 3 }))).toMatchObject({
    remedy: "retry",
    mayHaveBeenSent: true,
    tries: 4,
  });
  expect((await send.send(TEXT, { timeoutMs: Number.POSITIVE_INFINITY })).messageId).toBe("msg_1");
});

test("a redirect is not followed, and what takes no key is not made twice", async () => {
  const { send, inbox, requests } = await scripted([
    raw(307, "", { location: "/elsewhere" }),
    cut,
    cut,
  ]);
  expect((await failureOf(send.send(TEXT))).code).toBe("http_307");
  await failureOf(send.createTemplate({}));
  await failureOf(inbox.createApiKey());
  expect(requests).toHaveLength(3);
});

test("a key or id that HTTP would change is refused before anything is sent", async () => {
  const { send, requests } = await scripted([]);
  for (const idempotencyKey of ["", " k", "a\nb", "ключ", null])
    expect((await failureOf(send.send(TEXT, { idempotencyKey }))).code).toBe(
      "invalid_idempotency_key",
    );
  for (const id of ["", "..", undefined])
    expect(() => send.deleteWebhook(id)).toThrow("is not an id");
  await send.getMessage("a/b?c");
  expect(requests.map(({ url }) => url)).toEqual(["/base/messaging/sends/a%2Fb%3Fc"]);
});
