import { expect, test } from "vitest";
import { removeSender } from "../../src/accounts/senders.ts";
import { personOf } from "../../src/recipients/directory.ts";
import { setOptOut } from "../../src/recipients/opt-outs.ts";
import { SENDER } from "../support/client.ts";
import { DAY, PRICE, paidFor } from "../support/helpers.ts";
import {
  ADA,
  BY_SMS,
  BY_WHATSAPP,
  DELAY,
  errorOf,
  linkIn,
  PHONE,
  startInbox,
} from "../support/inbox.ts";

const QUEUED = { queued: true, credits: 1, skipped_reason: null, escalates_at: null };
const firstLine = ({ text }) => text.split("\n")[0];

test("a text is charged when it is sent, and shows in the look-up and the credits", async () => {
  const { system, api, twilio } = await startInbox({ plan: "scale", micros: 200 * PRICE + 1 });
  const result = await api.push(BY_SMS);
  expect(result).toMatchObject({ sms: QUEUED, sms_units: 1, whatsapp: null });
  expect((await api.delivery(result.id)).sms).toEqual({
    status: "queued",
    credits_charged: 0,
    skipped_reason: null,
    submitted_at: null,
    last_status_at: null,
  });
  expect(await api.read("/credits")).toEqual({ balance: 200, threshold: 100, low_balance: false });

  await system.pass(DELAY);
  expect(twilio.accepted).toMatchObject([{ recipients: [PHONE] }]);
  expect((await api.delivery(result.id)).sms).toMatchObject({
    status: "accepted",
    credits_charged: 1,
    submitted_at: expect.any(String),
  });
  expect((await api.read("/credits")).balance).toBe(199);
  await system.callBack(twilio.receipt(twilio.calls[0], "delivered"));
  expect((await api.delivery(result.id)).sms.status).toBe("delivered");
});

test("a text is priced with its link, and credits round up", async () => {
  const { acme, nudge } = await startInbox({
    sender: "+18885550100",
    inbox: { businessName: "Õun" },
  });
  // Õ is not in the GSM alphabet, and a toll-free segment costs 5,500 against a credit's 4,500.
  expect(await nudge(BY_SMS)).toMatchObject({ sms_units: 2, sms: { credits: 3 } });
  expect(await acme.funds()).toEqual({ balance: -11_000, reserved: 0 });
});

test("a mode decides whether a channel must be named, and a list only narrows it", async () => {
  const { api, acme } = await startInbox();
  const outcomes = [];
  for (const sms of ["off", "on_request", "always"]) {
    await acme.set({ inbox: { sms } });
    for (const channels of [undefined, ["email"], ["sms"]]) {
      const result = await api.push({ recipient_phone: PHONE, channels });
      expect(result.email.sending).toBe(true);
      outcomes.push(result.sms && (result.sms.skipped_reason ?? "queued"));
    }
  }
  expect(outcomes).toEqual([
    null,
    null,
    "sms_disabled",
    null,
    null,
    "queued",
    "queued",
    "disabled_by_request",
    "queued",
  ]);
});

test("naming both channels sends and charges both, each with its own link", async () => {
  const { acme, twilio, whatsapp, nudge, visit } = await startInbox();
  const result = await nudge({
    ...BY_WHATSAPP,
    channels: ["whatsapp", "sms"],
    sms_if_whatsapp_fails: true,
  });
  expect([result.sms, result.whatsapp]).toEqual([QUEUED, { ...QUEUED, sms_fallback: false }]);
  const { name, components } = whatsapp.calls[0].message.template;
  const parameters = components[0].parameters.map(({ text }) => text);
  expect([name, ...parameters]).toEqual([
    "order_update",
    "acme",
    "#1042",
    "has shipped",
    expect.any(String),
  ]);
  for (const link of [parameters[3], linkIn(twilio.calls[0])]) {
    expect((await visit(link)).text).toContain("Order #1042 has shipped");
  }
  expect(await acme.funds()).toEqual(paidFor(2));
});

test("each skip reason gives way to the next, in the contract's order, and costs nothing", async () => {
  const { system, api, acme, whatsapp, nudge, whatsAppReply } = await startInbox({
    plan: "scale",
    inbox: { whatsapp: "always" },
  });
  const person = personOf(system.db, acme.id, ADA);
  await api.push({
    recipient_email: "bo@example.org",
    recipient_phone: "+37255550199",
    notify: false,
  });
  await setOptOut(system.db, person, "unsubscribed");
  await acme.set({ paused: true });
  await whatsAppReply("STOP");
  await removeSender(system.db, { accountId: acme.id, channel: "whatsapp", address: SENDER });
  const push = { channels: [], recipient_phone: "+37255550199" };
  const addSender = () =>
    Promise.all([
      acme.addSender(SENDER, ["whatsapp"], "whatsapp"),
      acme.set({ inbox: { whatsapp: "off" } }),
    ]);

  for (const [reason, mend] of [
    ["sending_paused", () => acme.set({ paused: false })],
    ["unsubscribed", () => setOptOut(system.db, person, undefined)],
    ["disabled_by_request", () => Object.assign(push, { channels: ["whatsapp"] })],
    ["whatsapp_not_enabled", addSender],
    ["whatsapp_disabled", () => acme.set({ inbox: { whatsapp: "on_request" } })],
    ["phone_conflict", () => Object.assign(push, { recipient_phone: null })],
    ["no_phone", () => Object.assign(push, { recipient_phone: PHONE })],
    ["stopped", () => whatsAppReply("START")],
    ["not_opted_in", () => Object.assign(push, { whatsapp_opt_in: { source: "checkout" } })],
    ["template_not_sendable", () => Object.assign(push, { reference: "1" })],
    ["template_not_sendable", () => Object.assign(push, { order_status: "shipped" })],
    ["insufficient_credit", () => acme.topUp(10 * PRICE)],
  ]) {
    const { whatsapp: outcome } = await api.push(push);
    expect(outcome).toMatchObject({ queued: false, skipped_reason: reason, escalates_at: null });
    await mend();
  }
  await system.pass(DELAY);
  const before = await acme.funds();
  whatsapp.next((call) => call.reject());
  expect((await nudge(push)).whatsapp.queued).toBe(true);
  expect((await api.push({ ...push, reference: null })).whatsapp.skipped_reason).toBe(
    "not_reachable",
  );
  expect(await acme.funds()).toEqual(before);
  system.advance(30 * DAY);
  expect((await api.push(push)).whatsapp.queued).toBe(true);
});

test("a text is skipped for its country, a STOP, and the account's quota, while email goes on", async () => {
  const { system, api, acme } = await startInbox({ limits: { smsSegments: 0 } });
  const reason = async () => {
    const { sms, email, sms_units } = await api.push(BY_SMS);
    expect([email.sending, sms_units]).toEqual([true, 0]);
    return sms.skipped_reason;
  };
  expect(await reason()).toBe("rate_limited");
  await system.reply("STOP", { from: PHONE });
  expect(await reason()).toBe("stopped");
  expect((await api.push(BY_WHATSAPP)).whatsapp.queued).toBe(true);

  const profile = await acme.post("/messaging-profiles", { name: "US only" });
  const [number] = (await acme.get("/phone-numbers")).body.numbers;
  await acme.request("PATCH", `/phone-numbers/${number.id}`, {
    messagingProfileId: profile.body.id,
  });
  expect(await reason()).toBe("country_not_allowed");
});

test("a queued text is stopped by a STOP, a changed number, or the channel being turned off", async () => {
  const { system, api, acme, twilio } = await startInbox();
  for (const [reason, change] of [
    ["no_phone", () => api.request("PUT", `/recipients/${ADA}/phone`, { phone: "+37255550199" })],
    ["sms_disabled", () => acme.set({ inbox: { sms: "off" } })],
    ["stopped", () => system.reply("STOP", { from: PHONE, fields: { OptOutType: "STOP" } })],
  ]) {
    await acme.set({ inbox: { sms: "on_request" } });
    const { id } = await api.push(BY_SMS);
    await change();
    await system.pass(DELAY);
    expect((await api.delivery(id)).sms).toMatchObject({
      status: "skipped",
      skipped_reason: reason,
      credits_charged: 0,
    });
  }
  expect(twilio.bodies.filter((text) => text.includes("/inbox/"))).toEqual([]);
});

test("a nudge shows a reference only if it could not be taken for a link", async () => {
  const { api, twilio, nudge } = await startInbox();
  const worded = async (content) => {
    await nudge({ ...BY_SMS, ...content });
    return firstLine(twilio.calls.at(-1));
  };
  expect(await worded({})).toBe("acme has an update for you.");
  for (const reference of ["#1042", "A_1/b#2-c", "1.2.3"]) {
    expect(await worded({ reference })).toBe(`acme: your order ${reference} has an update.`);
  }
  for (const reference of ["shop.example", "1.2.3.4", "-1", "##1", "1."]) {
    expect(await worded({ reference, order_status: "delayed" })).toBe(
      "acme: your order is delayed.",
    );
    expect(await api.push({ ...BY_WHATSAPP, reference })).toMatchObject({
      reference,
      whatsapp: { skipped_reason: "template_not_sendable" },
    });
  }
});

test("a refused or untaken text is refunded and may be resent; one that may have gone is kept and may not", async () => {
  const { system, api, acme, twilio, nudge } = await startInbox();
  const hook = await api.subscribe();
  twilio.next(
    (call) => call.reject(),
    (call) => call.hangUp(),
  );
  const { id } = await nudge(BY_SMS);
  const resend = () => api.post(`/messages/${id}/sms`);
  expect((await api.delivery(id)).sms).toMatchObject({
    status: "rejected",
    credits_charged: 0,
    submitted_at: null,
  });
  expect((await resend()).body).toEqual(QUEUED);
  await system.drain();
  expect((await api.delivery(id)).sms).toMatchObject({ status: "failed", credits_charged: 1 });
  expect(errorOf(await resend())).toEqual([409, "sms.may_have_sent"]);

  await system.callBack(
    twilio.receipt(twilio.calls[1], "undelivered", { fields: { ErrorCode: "30003" } }),
  );
  await twilio.stop();
  expect((await resend()).body).toEqual(QUEUED);
  await system.drain();
  await system.pass(DAY);
  expect(
    hook.events.map(({ type, data }) => [type, data.error_code, data.credits_charged]),
  ).toEqual([
    ["sms.rejected", "sms.submit_refused", 0],
    ["sms.failed", "sms.submit_outcome_unknown", 1],
    ["sms.failed", "30003", 1],
    ["sms.failed", "sms.never_submitted", 0],
  ]);
  expect([twilio.calls.length, await acme.funds()]).toEqual([2, paidFor(1)]);
});

test("a resend counts as naming its channel, answers a policy refusal with 200, and needs an active update", async () => {
  const { system, api, whatsapp, whatsAppReceipt } = await startInbox();
  const { id } = await api.push({ ...BY_WHATSAPP, channels: null, recipient_phone: null });
  const resend = () => api.post(`/messages/${id}/whatsapp`);
  expect(await resend()).toMatchObject({
    status: 200,
    body: { queued: false, skipped_reason: "no_phone", sms_fallback: false },
  });
  await api.push({ ...BY_WHATSAPP, notify: false });

  whatsapp.next((call) => call.hangUp());
  expect((await resend()).body).toEqual({ ...QUEUED, sms_fallback: false });
  await system.drain();
  expect(errorOf(await resend())).toEqual([409, "whatsapp.may_have_sent"]);
  await whatsAppReceipt("delivered");
  expect(errorOf(await resend())).toEqual([409, "whatsapp.already_sent"]);

  expect(await api.do(`/messages/${id}/retract`)).toMatchObject({
    sends_cancelled: 1,
    already_notified: true,
  });
  expect(errorOf(await api.post(`/messages/${id}/sms`))).toEqual([409, "request.conflict"]);
});

test("an empty balance stops no email, and a low one is told once for each crossing", async () => {
  const { api, acme, mail, nudge } = await startInbox({
    plan: "scale",
    inbox: { lowBalanceCredits: 2 },
  });
  const hook = await api.subscribe(["credits.low_balance"]);
  await nudge();
  expect(mail.accepted).toHaveLength(1);
  await acme.topUp(3 * PRICE);
  for (const _ of [1, 2, 3]) await nudge(BY_SMS);
  expect(await api.read("/credits")).toEqual({ balance: 0, threshold: 2, low_balance: true });
  await acme.topUp(2 * PRICE);
  await acme.accept();
  await nudge();
  expect(hook.events.map(({ data }) => data)).toEqual([
    { balance: 1, threshold: 2 },
    { balance: 1, threshold: 2 },
  ]);
});
