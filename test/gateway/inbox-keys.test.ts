import { expect, test } from "vitest";
import { stallWriters } from "../support/database-faults.ts";
import { HOUR, paidFor, tally, times } from "../support/helpers.ts";
import { ADA, BY_SMS, DELAY, errorOf, PHONE, PUSH, startInbox } from "../support/inbox.ts";

test("six operations require a key and name the header; elsewhere a key is harmless", async () => {
  const { api } = await startInbox();
  const { id } = await api.push();
  const paths = ["", "/batch", `/${id}/retract`, `/${id}/sms`, `/${id}/whatsapp`];
  for (const path of [
    ...paths.map((end) => `/messages${end}`),
    `/recipients/${ADA}/whatsapp/erase`,
  ]) {
    const answer = await api.post(path, { ...PUSH, items: [PUSH] }, { key: undefined });
    expect(errorOf(answer)).toEqual([422, "common.validation_failed"]);
    expect(answer.body.detail).toContain("Idempotency-Key");
  }
  expect(await api.read("/messages")).toMatchObject({ items: [{ status: "active" }] });

  const key = "k".repeat(300);
  const minted = [await api.do("/keys", {}, { key }), await api.do("/keys", {}, { key })];
  expect(minted[0].id).not.toBe(minted[1].id);
  expect((await api.request("GET", "/credits", undefined, { key })).status).toBe(200);
  expect((await api.post(`/recipients/${ADA}/erase`, undefined, { key: undefined })).status).toBe(
    200,
  );
});

test("a key has at most 255 characters, and a batch's 252", async () => {
  const { api } = await startInbox();
  const statusOf = async (path, body, length) =>
    (await api.post(path, body, { key: "a key".padEnd(length, "k") })).status;
  expect(await statusOf("/messages", PUSH, 255)).toBe(201);
  expect(await statusOf("/messages", PUSH, 256)).toBe(422);
  expect(await statusOf("/messages/batch", { items: [PUSH] }, 252)).toBe(200);
  expect(await statusOf("/messages/batch", { items: [PUSH] }, 253)).toBe(422);
});

test("pushes that share a key, at once and however escaped, give one update and one answer", async () => {
  const { system, api, acme, mail, twilio } = await startInbox();
  const push = { ...PUSH, ...BY_SMS, subject: "Päckchen 1/2" };
  const escaped = JSON.stringify(Object.fromEntries(Object.entries(push).reverse()), null, 2)
    .replace("ä", "\\u00e4")
    .replace("/", "\\/");
  const answers = await Promise.all(
    times(40, (n) => api.post("/messages", n % 2 ? push : escaped, { key: "k" })),
  );
  expect(tally(answers.map(({ status, text }) => `${status} ${text}`))).toEqual({
    [`201 ${answers[0].text}`]: 40,
  });
  expect(answers[0].body.created).toBe(true);
  expect(answers.filter(({ replayed }) => !replayed)).toHaveLength(1);

  await system.restart();
  await system.pass(DELAY);
  expect((await api.post("/messages", push, { key: "k" })).text).toBe(answers[0].text);
  const other = await api.post("/messages", { ...push, body: "Another." }, { key: "k" });
  expect(errorOf(other)).toEqual([409, "idempotency.key_reused"]);
  expect([await api.count(), mail.calls.length, twilio.calls.length]).toEqual([1, 1, 1]);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a key is scoped by account and operation", async () => {
  const { api, acme, stranger } = await startInbox();
  const key = { key: "k" };
  const [first, second] = [await api.push({}, key), await api.push()];
  expect(await api.do(`/messages/${first.id}/retract`, undefined, key)).toMatchObject({
    retracted: true,
  });
  const again = await api.post(`/messages/${second.id}/retract`, undefined, key);
  expect(errorOf(again)).toEqual([409, "idempotency.key_reused"]);
  expect((await api.read(`/messages/${second.id}`)).status).toBe("active");

  expect((await api.post("/messages/batch", { items: [PUSH] }, key)).replayed).toBe(false);
  expect((await acme.send({}, key)).replayed).toBe(false);
  expect((await (await stranger()).push({}, key)).id).not.toBe(first.id);
});

test("a replayed retract gives the same counts", async () => {
  const { api } = await startInbox();
  const { id } = await api.push(BY_SMS);
  const retract = (key) => api.do(`/messages/${id}/retract`, undefined, { key });
  const first = {
    id,
    status: "retracted",
    retracted: true,
    sends_cancelled: 2,
    already_notified: false,
  };
  expect([await retract("k"), await retract("k")]).toEqual([first, first]);
  expect(await retract("new")).toEqual({ ...first, retracted: false, sends_cancelled: 0 });
});

test("a key replays after 23 hours, and is new work after 25", async () => {
  const { system, api } = await startInbox();
  const push = async () => (await api.push({}, { key: "k" })).id;
  const first = await push();
  system.advance(23 * HOUR);
  expect(await push()).toBe(first);
  system.advance(2 * HOUR);
  const second = await push();
  expect(second).not.toBe(first);
  expect(await push()).toBe(second);
});

test("a duplicate of a request that is still running gets request_in_progress", async () => {
  const { system, api } = await startInbox({ accept: { duplicateWaitMs: 0 } });
  await api.push();
  const options = { key: "k", node: system.nodes[0] };
  await api.push({}, { ...options, key: "warm" });
  await system.drain();
  const release = await stallWriters(system);
  const pair = times(2, () => api.post("/messages", PUSH, options));
  const early = await Promise.race(pair);
  await release();
  expect(errorOf(early)).toEqual([409, "idempotency.request_in_progress"]);
  expect((await Promise.all(pair)).map(({ status }) => status).sort()).toEqual([201, 409]);
  expect(await api.count()).toBe(3);
});

test("a refusal leaves its key free", async () => {
  const { system, api, twilio } = await startInbox();
  const key = { key: "k" };
  for (const [change, refusal] of [
    [{ body: "x".repeat(2 * 1024 * 1024) }, [413, "request.too_large"]],
    [{ body: "a\0b" }, [422, "request.unstorable_input"]],
    [{ recipient_phone: "call me" }, [422, "sms.phone_invalid"]],
    [{ send_at: "2999-01-01T00:00:00Z" }, [422, "common.validation_failed"]],
  ]) {
    expect(errorOf(await api.post("/messages", { ...PUSH, ...change }, key))).toEqual(refusal);
  }
  twilio.next((call) => call.reject());
  const { id } = await api.push(BY_SMS, key);
  expect(errorOf(await api.post("/messages/none/sms", undefined, key))).toEqual([
    404,
    "message.not_found",
  ]);
  expect(errorOf(await api.post(`/messages/${id}/sms`, undefined, key))).toEqual([
    409,
    "sms.already_sent",
  ]);
  await system.pass(DELAY);
  expect(await api.do(`/messages/${id}/sms`, undefined, key)).toMatchObject({ queued: true });
});

test("a batch of 100 with two invalid items, posted twice, gives one answer and 98 updates", async () => {
  const { system, api, mail } = await startInbox();
  const items = times(100, (n) => ({ ...PUSH, recipient_email: `p${n}@example.org` }));
  items[7].recipient_email = "nobody";
  items[99].recipient_phone = "12";
  const post = () => api.post("/messages/batch", { items }, { key: "k" });
  const [first, second] = await Promise.all([post(), post()]);
  expect([second.status, second.text]).toEqual([200, first.text]);
  expect(first.body).toMatchObject({ succeeded: 98, failed: 2 });
  expect(first.body.items.filter((item) => !item.ok)).toEqual([
    {
      index: 7,
      ok: false,
      result: null,
      error_code: "common.validation_failed",
      detail: expect.stringContaining("recipient_email"),
    },
    {
      index: 99,
      ok: false,
      result: null,
      error_code: "sms.phone_invalid",
      detail: expect.stringContaining("recipient_phone"),
    },
  ]);
  expect(first.body.items[8]).toMatchObject({
    index: 8,
    error_code: null,
    result: { recipient_email: "p8@example.org" },
  });

  items[7].recipient_email = "still nobody";
  expect(errorOf(await post())).toEqual([409, "idempotency.key_reused"]);
  await system.pass(DELAY);
  expect([await api.count(), mail.accepted.length]).toEqual([98, 98]);
});

test("a batch runs in order, each item seeing those before it, and fails whole only for its list", async () => {
  const { api } = await startInbox();
  const updateable = { ...PUSH, kind: "updateable" };
  const old = await api.push(updateable);
  const { items } = await api.do("/messages/batch", {
    items: [
      { ...updateable, notify: true, recipient_phone: PHONE },
      { ...PUSH, obsoletes: [old.id], channels: ["sms"] },
      { ...updateable, reference: "1" },
      null,
      { ...updateable, reference: "2", send_at: "2999-01-01T00:00:00Z" },
      { ...updateable, reference: "3" },
    ],
  });
  const results = items.map(({ result }) => result);
  expect(results).toMatchObject([
    { id: old.id, status: "active", created: false },
    { sms: { queued: true } },
    { created: true, reference: "1" },
    null,
    null,
    { id: results[2].id, created: false, reference: "3" },
  ]);
  for (const list of [[], times(101, () => PUSH), "all", undefined]) {
    expect(errorOf(await api.post("/messages/batch", { items: list }))).toEqual([
      422,
      "common.validation_failed",
    ]);
  }
  expect(await api.count()).toBe(3);
});

test("of SMS resends at once under different keys, one sends and the rest get already_sent", async () => {
  const { system, api, acme, twilio } = await startInbox();
  const { id } = await api.push({ recipient_phone: PHONE });
  const answers = await Promise.all(times(10, () => api.post(`/messages/${id}/sms`)));
  expect(tally(answers.map(errorOf))).toEqual({ "200,": 1, "409,sms.already_sent": 9 });
  await system.drain();
  expect(twilio.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});
