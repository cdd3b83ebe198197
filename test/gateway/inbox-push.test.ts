import { expect, test } from "vitest";
import { DAY, HOUR, paidFor, SECOND, tally, times, until } from "../support/helpers.ts";
import {
  ADA,
  BY_SMS,
  BY_WHATSAPP,
  DELAY,
  errorOf,
  InboxClient,
  linkIn,
  PUSH,
  startInbox,
} from "../support/inbox.ts";
import { startWithAccount } from "../support/system.ts";

const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/);

test("a push and its look-up have exactly the contract's fields, and its email is free", async () => {
  const { api, acme, mail, nudge } = await startInbox({ inbox: { businessName: "Acme Tools" } });
  const result = await nudge({
    recipient_email: " Ada@Example.ORG ",
    unknown_field: 1,
    notify: null,
  });
  const summary = {
    id: expect.any(String),
    recipient_email: ADA,
    subject: PUSH.subject,
    kind: "one_off",
    status: "active",
    created_at: time,
    updated_at: time,
  };
  expect(result).toEqual({
    ...summary,
    created: true,
    nudged: true,
    scheduled_for: null,
    reference: null,
    order_status: null,
    email: { sending: true, skipped_reason: null },
    sms: null,
    sms_units: 0,
    whatsapp: null,
    whatsapp_opt_in: null,
  });
  expect(await api.read(`/messages/${result.id}`)).toEqual({
    ...summary,
    delivery: {
      delivered: false,
      opened: false,
      bounced: false,
      delivered_at: null,
      opened_at: null,
      bounced_at: null,
      sms: null,
      not_sent: null,
      failed: null,
    },
  });
  expect(mail.accepted).toMatchObject([
    {
      recipients: [ADA],
      headers: { subject: PUSH.subject, from: "Acme Tools <hello@example.com>" },
    },
  ]);
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("by default a nudge waits two seconds, and an account with no email sender is told so", async () => {
  const { system, acme } = await startWithAccount();
  const api = new InboxClient(acme.credential.secretAccessKey, system.nodes);
  const { email } = await api.push(BY_SMS);
  expect(email).toEqual({ sending: false, skipped_reason: "business_inactive" });
  const [{ sendAt, createdAt }] = (await acme.get("/messaging/messages")).body.messages;
  expect(Date.parse(sendAt) - Date.parse(createdAt)).toBe(2 * SECOND);
});

test("one_off always creates; updateable matches the subject exactly, among that recipient's active ones", async () => {
  const { system, api, mail, twilio, stranger } = await startInbox();
  const kind = "updateable";
  const first = await api.push({ kind, reference: "A-1", order_status: "confirmed" });
  const second = await api.push({ kind, body: "Shipped.", ...BY_SMS });
  expect(second).toMatchObject({
    id: first.id,
    created: false,
    nudged: false,
    email: null,
    sms: null,
    reference: null,
    order_status: null,
    created_at: first.created_at,
  });
  await system.pass(DELAY);
  expect([mail.calls.length, twilio.calls.length]).toEqual([1, 0]);

  expect(await api.push({ kind, notify: true })).toMatchObject({ id: first.id, nudged: true });
  await system.pass(DELAY);
  expect(mail.calls).toHaveLength(2);

  for (const change of [
    {},
    {},
    { kind, subject: "your order" },
    { kind, recipient_email: "bo@example.org" },
  ]) {
    expect(await api.push({ ...change, notify: false })).toMatchObject({
      created: true,
      nudged: false,
    });
  }
  expect((await (await stranger()).push({ kind })).created).toBe(true);
  await api.do(`/messages/${first.id}/retract`);
  const racing = await Promise.all(times(10, () => api.push({ kind })));
  expect(tally(racing.map(({ created }) => created))).toEqual({ true: 1, false: 9 });
});

test("obsoletes ends this recipient's active updates and their pending sends, and ignores the rest", async () => {
  const { system, api, acme, mail, twilio } = await startInbox();
  const old = await api.push({ ...BY_SMS, subject: "Old" });
  const retracted = await api.push();
  await api.do(`/messages/${retracted.id}/retract`);
  const anothers = await api.push({ recipient_email: "bo@example.org", notify: false });
  const own = await api.push({ kind: "updateable", subject: "New" });
  await api.push({
    kind: "updateable",
    subject: "New",
    obsoletes: [old.id, old.id, retracted.id, anothers.id, own.id, "none"],
  });
  await system.pass(DELAY);

  const { items } = await api.read("/messages");
  expect(items.map(({ status }) => status)).toEqual(["active", "active", "retracted", "obsolete"]);
  expect(items[3].delivery).toMatchObject({
    not_sent: { reason: "message_obsolete", at: time },
    sms: { status: "skipped", credits_charged: 0 },
  });
  expect(mail.calls.map(({ headers }) => headers.subject)).toEqual(["New"]);
  expect([twilio.calls, await acme.funds()]).toEqual([[], paidFor(0)]);
  expect(await api.do(`/messages/${old.id}/retract`)).toMatchObject({
    status: "obsolete",
    retracted: false,
    sends_cancelled: 0,
  });
});

test("send_at delays the nudges only, and a past time means now", async () => {
  const { system, api, mail, twilio, visit } = await startInbox();
  const at = new Date(Date.now() + 3 * DAY);
  const inTallinn = new Date(at.getTime() + 2 * HOUR).toISOString().replace("Z", "+02:00");
  const later = await api.push({ ...BY_SMS, subject: "Later", send_at: inTallinn });
  expect(later).toMatchObject({ scheduled_for: at.toISOString(), sms: { queued: true } });
  expect((await api.push({ send_at: "2020-01-01T00:00:00Z" })).scheduled_for).toBe(null);
  await system.pass(DELAY);
  expect([mail.calls.length, twilio.calls.length]).toEqual([1, 0]);
  expect((await visit(linkIn(mail.calls[0]))).text).toContain("Later");
  await system.pass(3 * DAY);
  expect([mail.calls.length, twilio.calls.length]).toEqual([2, 1]);
});

test("a prompt retract stops every nudge at no charge", async () => {
  const { system, api, acme, mail, twilio, whatsapp } = await startInbox();
  const { id } = await api.push({ ...BY_WHATSAPP, channels: ["sms", "whatsapp"] });
  expect(await api.do(`/messages/${id}/retract`)).toMatchObject({
    sends_cancelled: 3,
    already_notified: false,
  });
  expect((await api.delivery(id)).not_sent).toEqual({ reason: "message_retracted", at: time });
  await system.pass(DELAY);
  expect([...mail.calls, ...twilio.calls, ...whatsapp.calls]).toEqual([]);
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("retracts that race the dispatcher report what really happened", async () => {
  const { system, api, mail } = await startInbox();
  const pushed = await Promise.all(times(60, (n) => api.push({ subject: `Race ${n}` })));
  const retract = async ({ id, subject }) => ({
    subject,
    ...(await api.do(`/messages/${id}/retract`)),
  });
  const early = pushed.slice(0, 50).map(retract);
  await early[0];
  const [raced] = await Promise.all([Promise.all(early), system.pass(DELAY)]);
  const results = [...raced, ...(await Promise.all(pushed.slice(50).map(retract)))];
  await system.drain();
  const mailed = mail.calls.map(({ headers }) => headers.subject);
  for (const { subject, sends_cancelled, already_notified } of results) {
    expect([sends_cancelled, already_notified]).toEqual(
      mailed.includes(subject) ? [0, true] : [1, false],
    );
  }
});

test("a nudge whose open call comes back unsent is not tried again after a retract", async () => {
  const { system, api, mail } = await startInbox();
  mail.next(() => {});
  const { id } = await api.push();
  system.advance(DELAY);
  await until(() => mail.calls.length === 1);
  expect(await api.do(`/messages/${id}/retract`)).toMatchObject({
    sends_cancelled: 0,
    already_notified: true,
  });
  mail.calls[0].throttle();
  await system.drain();
  await system.pass(HOUR);
  expect(mail.calls).toHaveLength(1);
  expect((await api.delivery(id)).not_sent.reason).toBe("message_retracted");
});

test("a list pages newest first by cursor, clamps its limit, and holds only the account's own", async () => {
  const { api, stranger } = await startInbox();
  const other = await stranger();
  const foreign = await other.push();
  const items = times(60, (n) => ({
    ...PUSH,
    subject: `${n}`,
    recipient_email: n % 2 ? ADA : "a+b/c@example.org",
  }));
  for (const _ of [1, 2]) await api.do("/messages/batch", { items });

  const subjects = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await api.read(
      `/messages?limit=20&recipient_email=A%2Bb%2Fc%40example.org&cursor=${cursor}`,
    );
    expect(page.items).toHaveLength(20);
    subjects.push(...page.items.map(({ subject }) => Number(subject)));
    cursor = page.next_cursor;
  }
  expect(subjects).toEqual(times(60, (n) => 58 - 2 * (n % 30)));
  for (const [query, length] of [
    ["", 50],
    ["limit=0", 1],
    ["limit=-3", 1],
    ["limit=999", 100],
    ["limit=many", 50],
  ]) {
    expect((await api.read(`/messages?${query}`)).items).toHaveLength(length);
  }
  expect(errorOf(await api.request("GET", "/messages?cursor=x"))).toEqual([
    422,
    "common.validation_failed",
  ]);
  for (const id of [foreign.id, "none", "%00", "x".repeat(500)]) {
    expect(errorOf(await api.request("GET", `/messages/${id}`))).toEqual([
      404,
      "message.not_found",
    ]);
    expect(errorOf(await api.post(`/messages/${id}/retract`))).toEqual([404, "message.not_found"]);
  }
  expect((await other.read(`/messages?recipient_email=${ADA}`)).items).toMatchObject([
    { id: foreign.id, status: "active" },
  ]);
});

test("bad input gets the contract's error, names its field, and writes nothing", async () => {
  const { system, api } = await startInbox();
  const bad = {
    "common.validation_failed": {
      recipient_email: [undefined, "ada", "a@b@c.org", 7],
      subject: [undefined, "", " ", "s".repeat(256)],
      body: [undefined, "", "\n", ["text"]],
      kind: ["forever"],
      reference: ["a b", "1".repeat(33), 1042],
      order_status: ["lost"],
      channels: ["sms", ["fax"]],
      notify: ["yes"],
      send_at: ["2030-01-02T03:04:05", "2030-01-02", "2027-02-30T00:00:00Z", ""],
      escalate_if_unread_after_minutes: [4, 10_081, 5.5, "10"],
      obsoletes: [times(101, String), ["x".repeat(65)]],
      whatsapp_opt_in: [true, "checkout", {}, { source: "" }, { source: "checkout", at: 1 }],
      sms_if_whatsapp_fails: [1],
    },
    "sms.phone_invalid": {
      recipient_phone: [
        "55550134",
        "+19005550134",
        "+18005550134",
        "+448451234567",
        "+881612345678",
      ],
    },
    "request.unstorable_input": {
      subject: ["\0"],
      body: ["\ud800"],
      reference: ["\0"],
      obsoletes: [["\0"]],
      whatsapp_opt_in: [{ source: "\0" }],
    },
  };
  for (const [code, fields] of Object.entries(bad)) {
    for (const [field, values] of Object.entries(fields)) {
      for (const value of values) {
        const { status, body } = await api.post("/messages", {
          ...PUSH,
          ...BY_SMS,
          [field]: value,
        });
        expect({ value, status, ...body }).toEqual({
          value,
          status: 422,
          error_code: code,
          detail: expect.stringContaining(field),
        });
      }
    }
  }
  for (const body of ["{", "[]", "null", undefined, Buffer.from([0xff])]) {
    expect(errorOf(await api.post("/messages", body))).toEqual([422, "common.validation_failed"]);
  }
  for (const table of ["updates", "recipients", "messages", "idempotency_keys"]) {
    expect(await system.database.sql(`select * from ${table}`)).toEqual([]);
  }
});

test("a wrong bearer gets 401, and every answer is in this API's shape with a request id", async () => {
  const { api } = await startInbox();
  for (const authorization of [
    undefined,
    "",
    api.secret,
    "Bearer",
    "Bearer bbx_live_wrong",
    `Basic ${api.secret}`,
  ]) {
    const answer = await api.post("/messages", PUSH, { headers: { authorization } });
    expect(errorOf(answer)).toEqual([401, "business.invalid_api_key"]);
  }
  for (const [path, status] of [
    ["/nothing", 404],
    ["/messages/%zz", 422],
  ]) {
    expect(await api.request("GET", path)).toMatchObject({
      status,
      headers: { "x-request-id": expect.any(String) },
      body: { error_code: expect.stringContaining("."), detail: expect.any(String) },
    });
  }
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  expect((await api.post("/messages", PUSH, { headers })).status).toBe(201);
});
