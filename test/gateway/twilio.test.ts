import { expect, test } from "vitest";
import { ACCOUNT_SID, API_KEY, AUTH_TOKEN } from "../fakes/twilio.ts";
import { RECIPIENT, SENDER, TEXT } from "../support/client.ts";
import { MINUTE, paidFor } from "../support/helpers.ts";
import { PUBLIC_URL, startWithAccount } from "../support/system.ts";

const loginOf = (call) => atob(call.request.headers.authorization.replace("Basic ", ""));

test("a text is posted as Twilio's form, with a callback that names the attempt", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const id = await acme.accept();
  await system.drain();

  const [call] = twilio.accepted;
  expect(loginOf(call)).toBe(`${ACCOUNT_SID}:${AUTH_TOKEN}`);
  expect(Object.fromEntries(call.form)).toEqual({
    To: RECIPIENT,
    From: SENDER,
    Body: TEXT.body,
    StatusCallback: `${PUBLIC_URL}/callbacks/main?attempt=${id}-1#rc=5&rp=all`,
  });
  expect(await system.database.sql("select provider_ref from attempts")).toEqual([
    { provider_ref: call.sid },
  ]);
});

test("an MMS needs no text, and carries each media URL in order", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const mediaUrls = ["https://media.invalid/b.png?x=1&y=2", "https://media.invalid/a.png"];
  await acme.accept({ type: "MMS", body: undefined, mediaUrls });
  await system.drain();

  expect(twilio.accepted[0].form.getAll("MediaUrl")).toEqual(mediaUrls);
  expect(twilio.accepted[0].form.has("Body")).toBe(false);
});

test.for([
  ["a Messaging Service", `MG${"a".repeat(32)}`, "MessagingServiceSid", "From"],
  ["an alphanumeric sender", "Acme Shop", "From", "MessagingServiceSid"],
  ["a short code", "54321", "From", "MessagingServiceSid"],
])("%s can send", async ([, sender, field, absentField]) => {
  const { system, twilio, acme } = await startWithAccount({ sender });
  await acme.accept({ from: sender });
  await system.drain();

  const { form } = twilio.accepted[0];
  expect([form.get(field), form.get(absentField)]).toEqual([sender, null]);
});

test("an API key logs in, while the auth token verifies receipts", async () => {
  const { system, twilio, acme } = await startWithAccount({ main: API_KEY });
  await acme.accept();
  await system.drain();

  expect(loginOf(twilio.accepted[0])).toBe(`${API_KEY.apiKeySid}:${API_KEY.apiKeySecret}`);
  expect(await system.callBack(twilio.receipt(twilio.accepted[0], "delivered"))).toBe(200);
});

test.for([
  ["no public URL", { publicUrl: undefined }],
  ["no auth token", { main: { ...API_KEY, authToken: undefined } }],
])("with %s, no receipt is asked for or believed, and the log says so", async ([, options]) => {
  const { system, twilio, acme } = await startWithAccount(options);
  const id = await acme.accept();
  await system.drain();

  const [call] = twilio.accepted;
  const url = `${PUBLIC_URL}/callbacks/main?attempt=${id}-1`;
  expect(call.form.has("StatusCallback")).toBe(false);
  expect(await system.callBack(twilio.receipt(call, "delivered", { url }))).toBe(404);
  expect(system.logLines.join()).toContain("no receipts");
});

test.for([
  [21211, "21211"],
  [21610, "21610"],
  [21606, "21611"],
])(
  "Twilio's refusal %i fails the message with %s and frees the money",
  async ([code, errorCode]) => {
    const { system, twilio, acme } = await startWithAccount({ providers: ["main", "spare"] });
    twilio.next((call) => call.refuse(400, code));
    const id = await acme.accept();
    await system.drain();
    await system.pass(10 * MINUTE);

    expect(await acme.message(id)).toMatchObject({ status: "FAILED", errorCode });
    expect([twilio.calls.length, system.spare.calls.length]).toEqual([1, 0]);
    expect(await acme.funds()).toEqual(paidFor(0));
  },
);

test.for([
  ["hangs up", (call) => call.hangUp()],
  ["answers 500", (call) => call.refuse(500, 20500)],
  ["answers 503 and asks for a retry", (call) => call.refuse(503, 20503, { "retry-after": "1" })],
  ["answers a 400 that is not its own", (call) => call.answer(400, "<h1>Bad request</h1>")],
  ["answers a 200 that is not its own", (call) => call.answer(200, "<h1>Welcome</h1>")],
  ["redirects", (call) => call.answer(307, "", { location: "/elsewhere" })],
  ["answers 421", (call) => call.answer(421, "")],
])("when Twilio %s, the message is unknown, charged, and never resent", async ([, behaviour]) => {
  const { system, twilio, acme } = await startWithAccount({ providers: ["main", "spare"] });
  twilio.next(behaviour);
  const id = await acme.accept();
  await system.drain();
  await system.restart();
  await system.pass(10 * MINUTE);

  expect(await acme.statusOf(id)).toBe("UNKNOWN");
  expect([twilio.calls.length, system.spare.calls.length]).toEqual([1, 0]);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a 201 whose body is cut short still counts as sent", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next((call) =>
    call.response.writeHead(201).write('{"si', () => call.response.socket.end()),
  );
  const id = await acme.accept();
  await system.drain();

  expect(await acme.statusOf(id)).toBe("SENT");
});

test("refused credentials hold the message and are logged, and it goes once they work", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const logins = twilio.logins.splice(0);
  const id = await acme.accept();
  await system.drain();
  for (let round = 0; round < 12; round++) await system.pass(10 * MINUTE);

  expect(await acme.statusOf(id)).toBe("QUEUED");
  expect(system.logLines.join()).toMatch(/"level":"error"[^\n]*credentials_refused/);
  twilio.logins = logins;
  await system.pass(10 * MINUTE);
  expect(twilio.bodies).toEqual([TEXT.body]);
});
