import { expect, test } from "vitest";
import { contactOf, setOptOut } from "../../src/recipients/opt-outs.ts";
import { FakeResend } from "../fakes/resend.ts";
import { DAY } from "../support/helpers.ts";
import { ADA, BY_SMS, DELAY, startInbox } from "../support/inbox.ts";

const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/);

test("an email is judged at push, in the contract's order, and a later one clears not_sent", async () => {
  const { system, api, acme, mail, nudge } = await startInbox();
  const set = (channel, reason) =>
    setOptOut(system.db, contactOf(system.db, acme.id, channel, ADA), reason);
  await Promise.all([
    acme.set({ paused: true }),
    set("inbox", "unsubscribed"),
    set("email", "bounced"),
  ]);
  const push = { kind: "updateable", notify: true };
  for (const [reason, lift] of [
    ["sending_paused", () => acme.set({ paused: false })],
    ["unsubscribed", () => set("inbox")],
    ["suppressed", () => set("email")],
  ]) {
    const result = await api.push(push);
    expect(result).toMatchObject({
      nudged: true,
      email: { sending: false, skipped_reason: reason },
    });
    expect((await api.delivery(result.id)).not_sent).toEqual({ reason, at: time });
    await lift();
  }
  const { id } = await nudge(push);
  expect([mail.calls.length, (await api.delivery(id)).not_sent]).toEqual([1, null]);

  for (const [channel, reason] of [
    ["email", "suppressed"],
    ["inbox", "unsubscribed"],
  ]) {
    const queued = await api.push();
    await set(channel, "operator");
    await system.pass(DELAY);
    expect([queued.email.sending, (await api.delivery(queued.id)).not_sent.reason]).toEqual([
      true,
      reason,
    ]);
    await set(channel);
  }
  expect(mail.calls).toHaveLength(1);
});

test("an email that is refused, lost or never taken shows as failed, and a lost one is not resent", async () => {
  const { system, api, mail, nudge } = await startInbox();
  const hook = await api.subscribe(["message.failed"]);
  mail.next(
    (call) => call.reject(),
    (call) => call.hangUp(),
  );
  const ids = [(await nudge()).id, (await nudge()).id];
  await mail.stop();
  ids.push((await nudge()).id);
  await system.pass(DAY);
  const reasons = ["esp_refused", "outcome_unknown", "retries_exhausted"];
  const deliveries = await Promise.all(ids.map((id) => api.delivery(id)));
  expect(deliveries.map(({ failed }) => failed)).toEqual(
    reasons.map((reason) => ({ reason, at: time })),
  );
  expect(hook.events.map(({ data }) => data.reason)).toEqual(reasons);
  expect(mail.calls).toHaveLength(2);
});

test("a delivery report clears failed, and a bounce or complaint suppresses email alone", async () => {
  const { system, api, mail, nudge } = await startInbox({ Mail: FakeResend });
  const hook = await api.subscribe();
  const report = (outcome, options) =>
    system.callBack(mail.receipt(mail.calls.at(-1), outcome, options), "mail");
  mail.always((call) => {
    call.take();
    call.hangUp();
  });
  const lost = await nudge();
  expect((await api.delivery(lost.id)).failed.reason).toBe("outcome_unknown");
  await report("delivered");
  await report("read");
  expect(await api.delivery(lost.id)).toMatchObject({
    failed: null,
    delivered: true,
    delivered_at: time,
    opened: false,
  });
  await report("complained");

  mail.always((call) => call.accept());
  const bounced = await nudge({ recipient_email: "bo@example.org" });
  await report("undelivered");
  expect(await api.delivery(bounced.id)).toMatchObject({
    bounced: true,
    bounced_at: time,
    failed: null,
  });
  await system.drain();
  expect(hook.types.toSorted()).toEqual([
    "message.bounced",
    "message.complained",
    "message.delivered",
    "message.failed",
  ]);
  for (const recipient_email of [ADA, "bo@example.org"]) {
    expect((await api.push({ recipient_email })).email.skipped_reason).toBe("suppressed");
  }
  expect((await api.push(BY_SMS)).sms.queued).toBe(true);
});
