import { expect, test } from "vitest";
import { setProviderPaused } from "../../src/dispatch/pauses.ts";
import { SENDER } from "../support/client.ts";
import { DAY, HOUR, MINUTE, PRICE, paidFor } from "../support/helpers.ts";
import {
  BY_SMS,
  BY_WHATSAPP,
  DELAY,
  errorOf,
  linkIn,
  PHONE,
  startInbox,
} from "../support/inbox.ts";

const IN_AN_HOUR = { escalate_if_unread_after_minutes: 60 };
const ESCALATING = { ...BY_SMS, ...IN_AN_HOUR };
const WITH_FALLBACK = { ...BY_WHATSAPP, sms_if_whatsapp_fails: true };

test("an unread update escalates once at its deadline, through a restart, and reserves only then", async () => {
  const { system, api, acme, twilio, nudge } = await startInbox();
  const { id, sms, sms_units, created_at } = await nudge(ESCALATING);
  const escalates_at = new Date(Date.parse(created_at) + HOUR).toISOString();
  expect([sms, sms_units]).toEqual([
    { queued: false, credits: 1, skipped_reason: null, escalates_at },
    0,
  ]);
  await system.pass(55 * MINUTE);
  expect([twilio.calls, (await api.delivery(id)).sms, await acme.funds()]).toEqual([
    [],
    null,
    paidFor(0),
  ]);
  await system.restart();
  await system.pass(4 * MINUTE);
  await system.pass(DAY);
  expect([twilio.calls.length, await acme.funds()]).toEqual([1, paidFor(1)]);
});

test("nothing escalates once the update is read, retracted or resent, nor without a nudge", async () => {
  const { system, api, acme, mail, twilio, nudge, open } = await startInbox();
  const read = await nudge(ESCALATING);
  await open(linkIn(mail.calls[0]), read.id);
  const retracted = await nudge(ESCALATING);
  expect(await api.do(`/messages/${retracted.id}/retract`)).toMatchObject({
    sends_cancelled: 1,
    already_notified: true,
  });
  await api.push({ ...ESCALATING, notify: false });
  await api.do(`/messages/${(await nudge(ESCALATING)).id}/sms`);
  await system.drain();
  await system.pass(2 * HOUR);
  expect([twilio.calls.length, await acme.funds()]).toEqual([1, paidFor(1)]);
});

test("reading stops an escalated text that is still queued", async () => {
  const { system, api, acme, mail, twilio, nudge, open } = await startInbox();
  await setProviderPaused(system.db, "main", true);
  const { id } = await nudge(ESCALATING);
  await system.pass(HOUR);
  expect((await api.delivery(id)).sms.status).toBe("queued");
  await open(linkIn(mail.calls[0]), id);
  await setProviderPaused(system.db, "main", false);
  await system.drain();
  expect([twilio.calls, await acme.funds()]).toEqual([[], paidFor(0)]);
});

test("having read an earlier version does not stop the escalation of a new one", async () => {
  const { system, mail, twilio, nudge, open } = await startInbox();
  const { id } = await nudge({ kind: "updateable" });
  await open(linkIn(mail.calls[0]), id);
  await nudge({ ...ESCALATING, kind: "updateable", notify: true });
  await open(linkIn(mail.calls[0]), id, 1);
  await system.pass(HOUR);
  expect(twilio.calls).toHaveLength(1);
});

test("the deadline counts from send_at, or from the email if that was still queued then", async () => {
  const { system, api, twilio } = await startInbox();
  const sendAtMs = Date.now() + DAY;
  const { sms } = await api.push({ ...ESCALATING, send_at: new Date(sendAtMs).toISOString() });
  expect(Date.parse(sms.escalates_at)).toBe(sendAtMs + HOUR);
  await setProviderPaused(system.db, "mail", true);
  await system.pass(DAY + 3 * HOUR);
  await setProviderPaused(system.db, "mail", false);
  await system.drain();
  await system.pass(55 * MINUTE);
  expect(twilio.calls).toHaveLength(0);
  await system.pass(5 * MINUTE);
  expect(twilio.calls).toHaveLength(1);
});

test("it escalates though the email bounced or was skipped, subject to consent and funds then", async () => {
  const { system, api, acme, mail, twilio, nudge } = await startInbox({ plan: "scale" });
  mail.refusals.set("ada@example.org", "550 5.1.1 No such user");
  const pushes = [await nudge(ESCALATING), await nudge(ESCALATING)];
  expect(pushes[1].email.skipped_reason).toBe("suppressed");
  await acme.topUp(2 * PRICE);
  await system.pass(HOUR);
  expect(twilio.calls).toHaveLength(2);

  for (const [reason, change] of [
    ["insufficient_credit", () => {}],
    ["stopped", () => system.reply("STOP", { from: PHONE })],
  ]) {
    const { id } = await nudge(ESCALATING);
    await change();
    await system.pass(HOUR);
    expect((await api.delivery(id)).sms).toMatchObject({
      status: "skipped",
      skipped_reason: reason,
    });
  }
});

test.each([
  ["a refusal", (call) => call.reject(), 1],
  ["a failed status", undefined, 2],
])("one fallback text follows %s at once, and is charged by itself", async (_, behaviour, paid) => {
  const { system, api, acme, twilio, whatsapp, nudge, whatsAppReceipt } = await startInbox();
  if (behaviour) whatsapp.next(behaviour);
  const result = await nudge(WITH_FALLBACK);
  expect(result).toMatchObject({
    sms: null,
    sms_units: 0,
    whatsapp: { queued: true, sms_fallback: true },
  });
  if (!behaviour) await whatsAppReceipt("undelivered");
  await system.drain();
  expect(twilio.calls).toHaveLength(1);
  await system.pass(HOUR);
  expect([twilio.calls.length, await acme.funds()]).toEqual([1, paidFor(paid)]);
  expect(errorOf(await api.post(`/messages/${result.id}/whatsapp`))).toEqual([
    409,
    "whatsapp.escalated_to_sms",
  ]);
});

test("a fallback follows five minutes of silence, and never a delivery", async () => {
  const { system, twilio, nudge, whatsAppReceipt } = await startInbox();
  await nudge(WITH_FALLBACK);
  await whatsAppReceipt("delivered");
  await system.pass(HOUR);
  await nudge(WITH_FALLBACK);
  await system.pass(4 * MINUTE);
  expect(twilio.calls).toHaveLength(0);
  await system.pass(MINUTE);
  expect(twilio.calls).toHaveLength(1);
  await whatsAppReceipt("undelivered");
  await system.drain();
  expect(twilio.calls).toHaveLength(1);
});

test("a fallback that fires cancels the WhatsApp send that is still queued", async () => {
  const { system, acme, twilio, whatsapp, nudge } = await startInbox();
  await setProviderPaused(system.db, "whatsapp", true);
  await nudge(WITH_FALLBACK);
  await system.pass(5 * MINUTE);
  await setProviderPaused(system.db, "whatsapp", false);
  await system.drain();
  expect([twilio.calls.length, whatsapp.calls.length, await acme.funds()]).toEqual([
    1,
    0,
    paidFor(1),
  ]);
});

test("a fallback is queued at once when WhatsApp cannot carry the nudge, but not for want of consent", async () => {
  const { system, api, twilio, whatsapp, nudge } = await startInbox();
  const noConsent = await api.push({ ...WITH_FALLBACK, whatsapp_opt_in: null });
  expect(noConsent.whatsapp).toMatchObject({ skipped_reason: "not_opted_in", sms_fallback: false });
  const noReference = await nudge({ ...WITH_FALLBACK, reference: null });
  expect(noReference).toMatchObject({
    sms_units: 1,
    whatsapp: { skipped_reason: "template_not_sendable", sms_fallback: true },
  });

  whatsapp.next((call) => call.reject());
  await nudge(BY_WHATSAPP);
  expect((await api.push(WITH_FALLBACK)).whatsapp).toMatchObject({
    skipped_reason: "not_reachable",
    sms_fallback: true,
  });
  await api.push({ ...WITH_FALLBACK, ...IN_AN_HOUR });
  await system.pass(DELAY);
  expect(twilio.calls).toHaveLength(2);
  await system.pass(HOUR);
  expect(twilio.calls).toHaveLength(3);
});

test("an escalated WhatsApp nudge has its fallback, and a resent text takes a fallback's place", async () => {
  const { system, api, twilio, whatsapp, nudge } = await startInbox();
  const { id } = await nudge({ ...WITH_FALLBACK, ...IN_AN_HOUR });
  await system.pass(HOUR);
  expect([whatsapp.calls.length, twilio.calls.length]).toEqual([1, 0]);
  await system.pass(5 * MINUTE);
  expect(errorOf(await api.post(`/messages/${id}/sms`))).toEqual([409, "sms.already_sent"]);

  await api.do(`/messages/${(await nudge(WITH_FALLBACK)).id}/sms`);
  await system.drain();
  await system.pass(HOUR);
  expect(twilio.calls).toHaveLength(2);
});

test("the sandbox is never a fallback", async () => {
  const { api, acme } = await startInbox();
  await acme.addSender(SENDER, ["sandbox"], "sms");
  expect((await api.push(WITH_FALLBACK)).whatsapp).toMatchObject({
    queued: true,
    sms_fallback: false,
  });
});

test("the fallback's five minutes run from when WhatsApp took the nudge, and a pause does not lose it", async () => {
  const { system, api, acme, twilio, whatsapp } = await startInbox();
  await api.push(WITH_FALLBACK);
  await system.pass(DELAY + 4 * MINUTE);
  await system.pass(4 * MINUTE);
  expect([whatsapp.calls.length, twilio.calls.length]).toEqual([1, 0]);
  await system.pass(MINUTE);
  expect(twilio.calls).toHaveLength(1);

  await api.push(WITH_FALLBACK);
  await acme.set({ paused: true });
  await system.pass(10 * MINUTE);
  whatsapp.next((call) => call.reject());
  await acme.set({ paused: false });
  await system.drain();
  expect(twilio.calls).toHaveLength(2);
});

test("reading calls off a fallback, armed or queued", async () => {
  const { system, acme, mail, twilio, nudge, open } = await startInbox();
  await setProviderPaused(system.db, "main", true);
  const queued = await nudge(WITH_FALLBACK);
  await system.pass(5 * MINUTE);
  const armed = await nudge(WITH_FALLBACK);
  for (const { id } of [queued, armed]) await open(linkIn(mail.calls[0]), id);
  await setProviderPaused(system.db, "main", false);
  await system.pass(HOUR);
  expect([twilio.calls, await acme.funds()]).toEqual([[], paidFor(2)]);
});

test("an update in place rewords a queued text, and keeps an earlier escalation's channel", async () => {
  const { system, api, acme, twilio, whatsapp, nudge } = await startInbox();
  const kind = "updateable";
  const send_at = new Date(Date.now() + DAY).toISOString();
  await api.push({ ...BY_SMS, kind, order_status: "ready_for_pickup", send_at });
  await nudge({ kind, order_status: "cancelled" });
  expect(twilio.calls).toEqual([]);
  await system.pass(DAY);
  expect(twilio.bodies).toEqual([expect.stringContaining("was cancelled")]);

  await nudge({ ...ESCALATING, kind, subject: "Two" });
  await nudge({ ...BY_WHATSAPP, ...IN_AN_HOUR, kind, subject: "Two", notify: true });
  await system.pass(HOUR);
  expect([twilio.calls.length, whatsapp.calls.length, await acme.funds()]).toEqual([
    2,
    1,
    paidFor(3),
  ]);
});
