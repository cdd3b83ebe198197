import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, paidFor, until } from "../support/helpers.ts";
import {
  ADA,
  BY_SMS,
  BY_WHATSAPP,
  DELAY,
  errorOf,
  linkIn,
  PHONE,
  PUSH,
  startInbox,
} from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { onPostgres } from "../support/system.ts";
import { tablesHolding } from "../support/tables.ts";

const ERASE = `/recipients/${encodeURIComponent(ADA)}/erase`;
const SECRET = "Confidential diagnosis";

test("a number is stored for one recipient, masked, with its first consent", async () => {
  const { api, stranger } = await startInbox();
  const path = `/recipients/${encodeURIComponent("A+b/c@Example.org")}`;
  const none = {
    recipient_email: "a+b/c@example.org",
    phone: null,
    sms_status: "none",
    sms_status_at: null,
    sms_consent_at: null,
    sms_consent_source: null,
  };
  expect(await api.read(`${path}/sms`)).toEqual(none);

  const put = (phone, to = path, client = api) => client.request("PUT", `${to}/phone`, { phone });
  const { body: first } = await put("+372 5555 0134");
  expect(first).toEqual({
    ...none,
    phone: "+372 •••• 0134",
    sms_status: "active",
    sms_status_at: expect.any(String),
    sms_consent_at: expect.any(String),
    sms_consent_source: "api",
  });
  expect(errorOf(await put(PHONE, `/recipients/${ADA}`))).toEqual([
    409,
    "sms.phone_already_in_use",
  ]);
  expect((await put(PHONE, `/recipients/${ADA}`, await stranger())).status).toBe(200);
  expect(errorOf(await put("+19005550134"))).toEqual([422, "sms.phone_invalid"]);
  expect(errorOf(await put(undefined))).toEqual([422, "common.validation_failed"]);

  await api.push({ recipient_email: none.recipient_email, recipient_phone: "+15557654321" });
  const removed = await api.request("DELETE", `${path}/phone`);
  expect(removed).toMatchObject({
    status: 200,
    body: {
      phone: null,
      sms_status: "none",
      sms_consent_at: first.sms_consent_at,
      sms_consent_source: "api",
    },
  });
  await api.push({ recipient_phone: PHONE });
  expect(await api.read(`/recipients/${ADA}/sms`)).toMatchObject({ sms_consent_source: "push" });
  expect((await api.push({ channels: ["sms"] })).sms.queued).toBe(true);
});

test("no call undoes a STOP, and the recipient's own START does", async () => {
  const { system, api } = await startInbox();
  const status = async (method, body) =>
    (await api.request(method, `/recipients/${ADA}/phone`, body)).body.sms_status;
  await api.push({ recipient_phone: PHONE });
  await system.reply("STOP", { from: PHONE });
  expect([await status("DELETE"), await status("PUT", { phone: PHONE })]).toEqual([
    "stopped",
    "stopped",
  ]);
  await system.reply("START", { from: PHONE });
  expect((await api.read(`/recipients/${ADA}/sms`)).sms_status).toBe("active");
});

test("a WhatsApp opt-in is recorded once, even with the channel off, or says why not", async () => {
  const { api, whatsAppReply } = await startInbox({ inbox: { whatsapp: "off" } });
  const optIn = async (content) =>
    Object.values(
      (await api.push({ whatsapp_opt_in: { source: "checkout" }, ...content })).whatsapp_opt_in,
    );
  expect(await optIn()).toEqual([false, "none", "no_phone"]);
  expect(await optIn({ recipient_phone: PHONE })).toEqual([true, "active", null]);
  expect(await optIn()).toEqual([false, "active", "already_opted_in"]);
  expect(await optIn({ recipient_email: "bo@example.org", recipient_phone: PHONE })).toEqual([
    false,
    "none",
    "phone_conflict",
  ]);
  await whatsAppReply("STOP");
  expect(await optIn()).toEqual([false, "stopped", "opted_out"]);
});

test("WhatsApp erasure takes the replies, still delivers their events, and stops the channel for good", async () => {
  const { system, api, whatsapp, whatsAppReply } = await startInbox();
  const hook = await api.subscribe(["whatsapp.inbound_message"]);
  hook.respond = (response) => response.writeHead(500).end();
  await api.push({ ...BY_WHATSAPP, notify: false });
  await whatsAppReply(SECRET);
  await whatsAppReply("HELP");
  await system.drain();
  expect(hook.events[0].data).toEqual({
    body: SECRET,
    recipient_email: ADA,
    recipient_phone: "+372 •••• 0134",
  });
  await api.push(BY_WHATSAPP);

  const erase = () => api.do(`/recipients/${ADA}/whatsapp/erase`);
  const receipt = await erase();
  const zeros = {
    replies_deleted: 0,
    webhook_payloads_scrubbed: 0,
    auto_reply_windows_dropped: 0,
    replies_a_forward_email_may_have_carried: 0,
    consent_withdrawn: false,
    forward_setting: "off",
    first_erased_at: receipt.first_erased_at,
  };
  expect(receipt).toEqual({
    ...zeros,
    replies_deleted: 2,
    webhook_payloads_scrubbed: 2,
    auto_reply_windows_dropped: 1,
    consent_withdrawn: true,
  });
  expect(await erase()).toEqual(zeros);
  expect(await tablesHolding(system, [SECRET])).toEqual([]);

  hook.respond = (response) => response.end();
  await system.pass(2 * DELAY);
  expect(hook.events.slice(2).map(({ data }) => data.body)).toEqual([null, null]);
  await whatsAppReply("START");
  expect((await api.push(BY_WHATSAPP)).whatsapp.skipped_reason).toBe("stopped");
  expect((await api.push(BY_SMS)).sms.queued).toBe(true);
  expect(whatsapp.calls.filter(({ message }) => message.template)).toEqual([]);
});

test("after a full erasure no table holds the address, a number or the text, through either API", async () => {
  const { system, api, acme, mail, nudge, visit, whatsAppReply } = await startInbox();
  await Promise.all([api.subscribe(), subscribe(acme)]);
  const formerPhone = "+37255550199";
  const secretive = { subject: SECRET, body: SECRET };
  await nudge({ ...BY_SMS, ...secretive, recipient_phone: formerPhone });
  await system.reply(SECRET, { from: formerPhone });
  const { id } = await nudge({
    ...BY_WHATSAPP,
    ...secretive,
    kind: "updateable",
    whatsapp_opt_in: { source: SECRET },
  });
  await api.push({ ...secretive, kind: "updateable" });
  await api.do("/messages/batch", {
    items: [
      { ...PUSH, ...secretive },
      { ...PUSH, recipient_email: "bo@example.org" },
    ],
  });
  await api.push({ ...BY_SMS, escalate_if_unread_after_minutes: 5 });

  await acme.set({ repeatWindowMs: HOUR });
  for (const key of ["first", "repeat"])
    await acme.accept({ to: PHONE, body: SECRET, tags: [SECRET] }, { key });
  await acme.acceptEmail({ subject: SECRET, html: SECRET }, { key: "mail" });
  await acme.acceptEmail({ to: "bo@example.org", cc: `Ada <${ADA}>` }, { key: "copy" });
  const { body: code } = await acme.post(
    "/twofa/verifications",
    { channel: "SMS", to: PHONE },
    { key: "code" },
  );
  await acme.post(
    `/twofa/verifications/${code.verificationId}/check`,
    { code: "000000" },
    { key: "guess" },
  );
  await system.drain();
  await whatsAppReply(SECRET);
  await system.reply("STOP", { from: PHONE });
  await visit(`${linkIn(mail.calls[0])}/unsubscribe`, { method: "POST" });
  await system.drain();

  const personal = [ADA, "Ada", PHONE.slice(1), formerPhone.slice(1), SECRET, "wamid."];
  expect(await tablesHolding(system, personal)).toEqual([
    ...[
      "attempts",
      "further_recipients",
      "idempotency_keys",
      "message_tags",
      "messages",
      "opt_outs",
    ],
    ...["recipients", "updates", "verifications", "webhook_deliveries"],
  ]);
  const { balance } = await acme.funds();
  expect(await api.do(ERASE)).toEqual({
    messages_deleted: 4,
    message_events_deleted: 2,
    channel_sends_deleted: 2,
    message_links_deleted: 6,
    whatsapp_replies_deleted: 1,
    webhook_payloads_scrubbed: expect.any(Number),
    queued_jobs_cancelled: 3,
    idempotency_records_deleted: 11,
    audit_entries_pseudonymised: 0,
    stops_kept: 1,
    suppressions_kept: 1,
    auto_reply_windows_dropped: 0,
    replies_a_forward_email_may_have_carried: 0,
    subscription_deleted: true,
  });
  await system.pass(HOUR);
  expect(await tablesHolding(system, personal)).toEqual([]);
  expect(await acme.funds()).toEqual({ balance, reserved: 0 });
  expect(errorOf(await api.request("GET", `/messages/${id}`))).toEqual([404, "message.not_found"]);
  expect((await visit(linkIn(mail.calls[0]))).status).toBe(404);
  expect(await api.read("/messages")).toMatchObject({
    items: [{ recipient_email: "bo@example.org" }],
  });
  expect((await acme.get("/messaging/messages")).text).toContain("It has shipped.");

  if (onPostgres) return;
  await system.stop();
  await system.database.sql("pragma wal_checkpoint(truncate)");
  const file = readFileSync(system.database.location, "latin1");
  expect([ADA, PHONE, SECRET].filter((text) => file.includes(text))).toEqual([]);
});

test("opt-outs hold after erasure, and a late retry sends nothing", async () => {
  const { system, api, acme, mail, twilio, nudge, visit, stranger } = await startInbox();
  const other = await stranger();
  const untouched = await other.push();
  const first = await nudge(BY_SMS, { key: "late" });
  await acme.accept({ to: PHONE }, { key: "late" });
  await system.drain();
  await system.reply("STOP", { from: PHONE });
  await visit(`${linkIn(mail.calls[0])}/unsubscribe`, { method: "POST" });
  await system.drain();
  const calls = () => [mail.calls.length, twilio.calls.length];
  const before = calls();

  const report = await api.do(ERASE, undefined, { key: "erase" });
  expect(await api.do(ERASE, undefined, { key: "erase" })).toEqual(report);
  for (const answer of [
    await api.do(ERASE),
    await api.do("/recipients/bo@example.org/erase", undefined, { key: "erase" }),
  ]) {
    expect(Object.values(answer).filter(Boolean)).toEqual([]);
  }
  expect(errorOf(await api.post("/recipients/nobody/erase"))).toEqual([
    422,
    "common.validation_failed",
  ]);

  for (const retry of [BY_SMS, { body: "Another." }]) {
    expect(await api.push(retry, { key: "late" })).toMatchObject({
      id: first.id,
      recipient_email: null,
      subject: null,
    });
  }
  expect(await acme.send({ to: PHONE }, { key: "late" })).toMatchObject({
    replayed: true,
    body: { to: null },
  });
  expect(await api.count()).toBe(0);
  expect(await api.push(BY_SMS)).toMatchObject({
    email: { skipped_reason: "suppressed" },
    sms: { skipped_reason: "unsubscribed" },
  });
  expect(
    (await api.push({ ...BY_SMS, recipient_email: "new@example.org", notify: true })).sms
      .skipped_reason,
  ).toBe("phone_conflict");
  expect((await acme.send({ to: PHONE })).body.code).toBe("recipient_opted_out");
  await system.drain();
  expect(calls()).toEqual(before);
  expect((await other.read(`/messages/${untouched.id}`)).recipient_email).toBe(ADA);
});

test("a call that is open during erasure is paid for if it went, and not retried if it did not", async () => {
  const { system, api, acme, twilio, whatsapp } = await startInbox();
  for (const fake of [twilio, whatsapp]) fake.next(() => {});
  await api.push({ ...BY_WHATSAPP, channels: ["sms", "whatsapp"] });
  system.advance(DELAY);
  await until(() => twilio.calls.length + whatsapp.calls.length === 2);
  await api.do(ERASE);
  twilio.calls[0].throttle(1);
  whatsapp.calls[0].accept();
  await system.drain();
  await system.pass(HOUR);
  expect([twilio.calls.length, await acme.funds()]).toEqual([1, paidFor(1)]);
  expect(await tablesHolding(system, [PHONE.slice(1), "wamid."])).toEqual([]);
});

test("a queued email still goes to its other recipients, and no longer names the erased one", async () => {
  const { system, api, acme, mail } = await startInbox();
  await acme.set({ paused: true });
  await acme.acceptEmail({ to: [ADA, "bo@example.org"] });
  await api.do(ERASE);
  await acme.set({ paused: false });
  await system.drain();
  expect(mail.calls).toMatchObject([
    { recipients: ["bo@example.org"], headers: { to: "bo@example.org" } },
  ]);
  expect(await acme.funds()).toEqual({ balance: -200, reserved: 0 });
});

test("sends that race an erasure are each erased whole or left whole", async () => {
  const { system, api, acme } = await startInbox();
  await api.push({ recipient_phone: PHONE });
  const send = (n) => acme.accept({ to: PHONE }, { key: `${n}` });
  await send(0);
  await Promise.all([
    api.do(ERASE),
    ...Array.from({ length: 30 }, (_, n) => system.db.nowMs().then(() => send(n + 1))),
  ]);
  const rows = await system.database.sql(
    "select recipient, keys.body from messages join idempotency_keys keys on message_id = messages.id order by messages.id",
  );
  expect(rows).toHaveLength(31);
  expect(rows.map(({ body }) => body.includes(PHONE))).toEqual(
    rows.map(({ recipient }) => recipient === PHONE),
  );
  expect(rows[0].recipient).toBe("");
});

test("erasure takes what was theirs on every former number, and nothing of its next holder's", async () => {
  const { system, api, acme, whatsAppReply } = await startInbox();
  await api.push({ recipient_phone: PHONE, notify: false });
  await whatsAppReply(SECRET);
  for (const phone of ["+37255550198", "+37255550199"])
    await api.request("PUT", `/recipients/${ADA}/phone`, { phone });
  system.advance(HOUR);
  const theirs = await acme.accept({
    to: PHONE,
    sendAt: new Date(Date.now() + 9 * HOUR).toISOString(),
  });

  expect(await api.do(`/recipients/${ADA}/whatsapp/erase`)).toMatchObject({ replies_deleted: 1 });
  await api.do(ERASE);
  await api.do(`/recipients/${ADA}/whatsapp/erase`);
  expect(await tablesHolding(system, [SECRET, ADA])).toEqual([]);
  expect(await acme.message(theirs)).toMatchObject({ status: "QUEUED", to: PHONE });
  expect(
    (await api.push({ ...BY_WHATSAPP, recipient_email: "bo@example.org" })).whatsapp.queued,
  ).toBe(true);
});
