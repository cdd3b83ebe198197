import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { resend } from "../../src/providers/resend/index.ts";
import { FakeResend } from "../fakes/resend.ts";

const attempt = { messageId: "msg_1", number: 2 };
const [ann, bob, cat, dan] = ["ann", "bob", "cat", "dan"].map((name) => `${name}@example.org`);
const mailboxes = (...addresses) => addresses.map((address) => ({ address }));
const email = {
  attempt,
  type: "email",
  from: "clinic@example.com",
  to: mailboxes(ann),
  cc: [],
  bcc: [],
  replyTo: [],
  recipients: [ann],
  subject: "Your visit",
  body: "Hello",
};
const toFour = {
  to: mailboxes(ann),
  cc: mailboxes(bob),
  bcc: mailboxes(cat, dan),
  recipients: [ann, bob, cat, dan],
};

function create(settings) {
  const adapter = resend.create(settings, {});
  return adapter;
}

async function startAdapter() {
  const fake = await new FakeResend().start();
  onTestFinished(() => fake.stop());
  const adapter = create(fake.settings);
  const send = (changes) => adapter.send({ ...email, ...changes }, performance.now() + 60_000);
  return { fake, send, read: adapter.readCallback };
}

const takeAndHangUp = (call) => {
  call.take();
  call.hangUp();
};

test("an email carries its attempt as its key and as a tag", async () => {
  const { fake, send } = await startAdapter();
  const outcome = await send({ fromName: "Clinic", replyTo: mailboxes(bob), html: "<p>Hello" });

  expect(outcome).toEqual({ kind: "accepted", providerRef: fake.accepted[0].id });
  expect(fake.accepted[0].key).toBe("msg_1-2");
  expect(fake.accepted[0].email).toEqual({
    from: '"Clinic" <clinic@example.com>',
    to: [ann],
    reply_to: [bob],
    subject: "Your visit",
    text: "Hello",
    html: "<p>Hello",
    tags: [{ name: "sendonce_attempt", value: "msg_1-2" }],
  });
});

test.each([
  ["everyone", [dan, cat, bob, ann], { to: [ann], cc: [bob], bcc: [cat, dan] }],
  ["the to and one bcc", [ann, dan], { to: [ann], bcc: [dan] }],
  ["the cc and a bcc", [bob, cat], { to: [bob], bcc: [cat] }],
  ["one bcc", [dan], { to: [dan] }],
])("a call for %s names nobody else, and has a to", async (_, recipients, named) => {
  const { fake, send } = await startAdapter();
  await send({ ...toFour, recipients });
  const { to, cc, bcc } = fake.accepted[0].email;
  expect({ to, cc, bcc }).toEqual(named);
});

test("a display name cannot add an address", async () => {
  const { fake, send } = await startAdapter();
  const names = [
    "eve@example.net, Ann",
    'A" <eve@example.net>, "B',
    'A\\", eve@example.net',
    "A\\",
  ];
  for (const [number, name] of names.entries()) {
    await send({ attempt: { ...attempt, number }, to: [{ address: ann, name }] });
  }

  expect(fake.accepted.map((call) => call.recipients)).toEqual(names.map(() => [ann]));
  expect(fake.accepted[1].email.to).toEqual([`"A\\" eve@example.net, \\"B" <${ann}>`]);
});

test("a replay after a lost answer gets the first id and sends no second copy", async () => {
  const { fake, send } = await startAdapter();
  fake.next(takeAndHangUp, (call) => call.throttle(1));
  const outcomes = [await send(toFour), await send(toFour), await send(toFour)];

  expect(outcomes.map(({ kind }) => kind)).toEqual(["unknown", "unavailable", "accepted"]);
  expect(outcomes[2].providerRef).toBe(fake.calls[0].id);
  expect(new Set(fake.calls.map((call) => call.body)).size).toBe(1);
  expect(fake.accepted).toHaveLength(1);
});

test("a replay of a call that was never taken sends the one copy", async () => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.hangUp());
  expect([(await send()).kind, (await send()).kind]).toEqual(["unknown", "accepted"]);
  expect(fake.accepted).toEqual([fake.calls[1]]);
});

test("two open calls with one key make one copy", async () => {
  const { fake, send } = await startAdapter();
  fake.next(
    () => {},
    () => fake.calls.map((call) => call.accept()),
  );
  const [first, second] = await Promise.all([send(), send()]);

  expect(second).toEqual(first);
  expect(fake.accepted).toHaveLength(1);
});

test("a replay with other bytes is unknown", async () => {
  const { fake, send } = await startAdapter();
  await send();
  const outcome = await send({ body: "Changed" });

  expect(outcome).toEqual({ kind: "unknown", code: "resend_invalid_idempotent_request" });
  expect(fake.bodies).toEqual(["Hello"]);
});

test("replays are kept to 23 hours, one API key and one base URL", () => {
  const settings = { apiKey: "re_a", baseUrl: "http://127.0.0.1:1" };
  const [first, ...others] = [
    settings,
    { ...settings, webhookSecret: `whsec_${"A".repeat(32)}` },
    { ...settings, apiKey: "re_b" },
    { ...settings, baseUrl: "http://127.0.0.1:2" },
  ].map((each) => create(each).deduplication);

  expect(first.windowMs).toBe(23 * 3_600_000);
  expect(others.map(({ scope }) => scope === first.scope)).toEqual([true, false, false]);
});

test.each([
  [400, "validation_error", "rejected", "resend_validation_error"],
  [422, "invalid_from_address", "rejected", "resend_invalid_from_address"],
  [403, "validation_error", "rejected", "21611"],
  [401, "missing_api_key", "unavailable", "credentials_refused"],
  [403, "invalid_api_key", "unavailable", "credentials_refused"],
  [403, "suspended_api_key", "unavailable", "credentials_refused"],
  [404, "not_found", "unavailable", "resend_not_found"],
  [429, "rate_limit_exceeded", "unavailable", "throttled"],
  [429, "monthly_quota_exceeded", "unavailable", "resend_monthly_quota_exceeded"],
  [409, "concurrent_idempotent_requests", "unknown", "resend_concurrent_idempotent_requests"],
  [500, "application_error", "unknown", "http_500"],
  [422, ann, "unknown", "http_422"],
])("%i %s is %s", async (status, name, kind, code) => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.refuse(status, name));
  expect(await send()).toEqual({ kind, code });
});

test("a malformed API key holds the queue, though Resend calls it a validation error", async () => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.refuse(400, "validation_error", { message: "API key is invalid" }));
  expect(await send()).toEqual({ kind: "unavailable", code: "credentials_refused" });
});

test.each([200, 401, 422, 429])("a %i that is not Resend's is unknown", async (status) => {
  const { fake, send } = await startAdapter();
  fake.next((call) => call.answer(status, { message: "A proxy" }));
  expect(await send()).toEqual({ kind: "unknown", code: `http_${status}` });
});

test.each([
  ["sent", {}, { outcome: "sent" }],
  ["delivery_delayed", {}, { outcome: "sent" }],
  ["delivered", {}, { outcome: "delivered" }],
  ["complained", {}, { outcome: "delivered", signal: "complained" }],
  ["opened", {}, { outcome: "read" }],
  ["clicked", {}, { outcome: "read", signal: "clicked" }],
  ["bounced", {}, { outcome: "undelivered", signal: "bounced", code: "resend_hard_bounce" }],
  [
    "bounced",
    { bounce: { type: "Transient" } },
    { outcome: "undelivered", code: "resend_soft_bounce" },
  ],
  ["bounced", { bounce: null }, { outcome: "undelivered", code: "resend_soft_bounce" }],
  ["suppressed", {}, { outcome: "undelivered", signal: "bounced", code: "resend_suppressed" }],
  ["failed", {}, { outcome: "undelivered", code: "resend_reached_daily_quota" }],
  [
    "failed",
    { failed: { reason: `No ${bob}` } },
    { outcome: "undelivered", code: "resend_failed" },
  ],
])("email.%s %j is a receipt for its one address", async (event, fields, news) => {
  const { fake, send, read } = await startAdapter();
  const { providerRef } = await send(toFour);
  const recipient = `"<${ann}>" <Bob@Example.org>`;

  expect(read(fake.receipt(fake.calls[0], event, { recipient, fields }))).toEqual({
    kind: "verified",
    receipts: [{ attempt, providerRef, recipient: bob, ...news }],
  });
});

test.each(["bounced", "suppressed", "complained"])(
  "email.%s that names several addresses, or none, harms nobody",
  async (event) => {
    const { fake, send, read } = await startAdapter();
    const { providerRef } = await send(toFour);
    for (const to of [[ann, bob], [], [""], undefined]) {
      const { receipts } = read(fake.receipt(fake.calls[0], event, { fields: { to } }));
      expect(receipts).toEqual([{ attempt, providerRef, outcome: "sent" }]);
    }
  },
);

test("another program's email and an unused event are verified and empty", async () => {
  const { fake, send, read } = await startAdapter();
  await send();
  const callbacks = [
    fake.receipt(fake.calls[0], "bounced", { fields: { tags: undefined } }),
    fake.receipt(fake.calls[0], "bounced", { fields: { tags: { sendonce_attempt: "theirs" } } }),
    fake.receipt(fake.calls[0], "archived"),
    fake.event("domain.updated", { name: "example.com" }),
  ];
  expect(callbacks.map(read)).toEqual(callbacks.map(() => ({ kind: "verified" })));
});

test("a received email has its subject, an empty body and bare addresses", async () => {
  const { fake, read } = await startAdapter();
  const fields = { cc: [bob], created_at: "2026-01-02T03:04:05.000Z" };
  const reply = { id: "in-1", from: "Ann <Ann@example.org>", to: email.from, text: "Re", fields };

  expect(read(fake.reply(reply)).inbound).toEqual([
    {
      providerRef: "in-1",
      type: "email",
      from: ann,
      to: [email.from, bob],
      content: { subject: "Re", body: "" },
      sentAtMs: Date.UTC(2026, 0, 2, 3, 4, 5),
    },
  ]);
});

test("a signature counts for five minutes, for its own body, and beside an old secret's", async () => {
  const { fake, read } = await startAdapter();
  const signedAgo = (minutes) => fake.event("ping", {}, { atMs: Date.now() - minutes * 60_000 });
  const fresh = signedAgo(0);
  const both = `v1,${btoa("old")} ${fresh.headers["svix-signature"]}`;
  const rotated = { ...fresh, headers: { ...fresh.headers, "svix-signature": both } };
  const altered = { ...fresh, body: Buffer.from('{"type":"pong"}') };

  for (const callback of [signedAgo(1), rotated]) expect(read(callback).kind).toBe("verified");
  for (const callback of [signedAgo(6), signedAgo(-9), altered, { ...fresh, headers: {} }]) {
    expect(read(callback).kind).toBe("forged");
  }
});

test("Svix's published signature example is verified", () => {
  const clock = vi.spyOn(Date, "now").mockReturnValue(1_731_705_121_000);
  onTestFinished(() => clock.mockRestore());
  const webhookSecret = "whsec_plJ3nmyCDGBKInavdOK15jsl";
  const adapter = create({ apiKey: "re_a", webhookSecret, baseUrl: "http://127.0.0.1:1" });
  const read = (success) =>
    adapter.readCallback({
      search: "",
      headers: {
        "svix-id": "msg_loFOjxBNrRLzqYUf",
        "svix-timestamp": "1731705121",
        "svix-signature": "v1,rAvfW3dJ/X/qxhsaXPOyyCGmRKsaKWcsNccKXlIktD0=",
      },
      body: Buffer.from(JSON.stringify({ event_type: "ping", data: { success } })),
    });

  // The example is not Resend's, so it passes the signature and is then no event.
  expect([read(true).kind, read(false).kind]).toEqual(["malformed", "forged"]);
});

test("a signed body of any shape is read without throwing", async () => {
  const { fake, send, read } = await startAdapter();
  await send();
  expect(read(fake.signed("{")).kind).toBe("malformed");

  const name = fc.constantFrom("email_id", "from", "to", "cc", "tags", "bounce", "created_at");
  await fc.assert(
    fc.property(fc.dictionary(name, fc.jsonValue(), { maxKeys: 2 }), (fields) => {
      expect(read(fake.receipt(fake.calls[0], "bounced", { fields })).kind).not.toBe("forged");
      expect(read(fake.reply({ id: "1", from: ann, to: bob, fields })).kind).not.toBe("forged");
    }),
  );
});

test("without the signing secret there are no callbacks", () => {
  expect(create({ apiKey: "re_a", baseUrl: "http://127.0.0.1:1" }).readCallback).toBeUndefined();
});
