// What the dashboard's pages read, through the admin API.
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { draftMessage } from "../../src/messages/draft.ts";
import { storeMessage } from "../../src/messages/message.ts";
import { adminOf } from "../support/admin.ts";
import { Client, RECIPIENT, TEXT } from "../support/client.ts";
import { DAY, HOUR, MINUTE, PRICE, times } from "../support/helpers.ts";
import { ADA, BY_SMS, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const idsOf = ({ messages }) => messages.map(({ id }) => id);

test("the overview counts each message once, in the hour that accepted it, wherever it ends", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  const other = await system.account({ name: "other", sender: "+14155550199" });
  await other.accept({
    from: "+14155550199",
    sendAt: new Date(Date.now() + 9 * DAY).toISOString(),
  });
  await acme.set({ paused: true });
  const [cancelled] = await Promise.all(times(6, (n) => acme.accept({ body: `Text ${n}` })));
  await acme.post(`/messaging/sends/${cancelled}/cancel`);
  await system.pass(2 * HOUR);
  expect((await admin.do("overview")).queue).toEqual({
    depth: 6,
    oldestMs: expect.closeTo(2 * HOUR, -6),
  });

  twilio.next(
    (call) => call.reject(),
    (call) => call.hangUp(),
  );
  await acme.set({ paused: false });
  await system.drain();
  for (const outcome of ["delivered", "read", "delivered"])
    await system.callBack(twilio.receipt(twilio.accepted[0], outcome));
  const { total, steps, queue } = await admin.do("overview", { account: "acme" });
  expect(total).toMatchObject({
    accepted: 6,
    stopped: 1,
    failed: 1,
    unknown: 1,
    delivered: 1,
    sent: 2,
    unsent: 0,
    deliveryRate: 0.5,
    spendMicros: 4 * PRICE,
  });
  expect(total.timeToSendMs).toBeCloseTo(2 * HOUR, -6);
  expect([steps.at(-1).accepted, queue.depth]).toEqual([0, 0]);
  expect((await admin.do("provider health")).providers[0]).toMatchObject({
    name: "main",
    calls: 5,
    accepted: 3,
    rejected: 1,
    unknown: 1,
  });

  system.advance(2 * DAY);
  expect([
    (await admin.do("overview")).total.accepted,
    (await admin.do("overview", { range: "7d" })).total.accepted,
  ]).toEqual([0, 7]);
});

test("replays of sends, batches and pushes count what they saved, and a replayed refusal saves nothing", async () => {
  const { system, acme, api } = await startInbox();
  const messages = [{ ...TEXT, idempotencyKey: "item" }, TEXT];
  for (let round = 0; round < 2; round++) {
    await acme.send({ body: "a".repeat(161) }, { key: "two-segments" });
    await acme.send({ from: "+14155550199" }, { key: "refused" });
    await acme.post("/messaging/batch", { messages }, { key: "batch" });
    await api.push({}, { key: "push" });
  }
  await acme.post("/messaging/batch", { messages: [messages[0]] });
  // Stopping stores what was only in memory.
  await system.restart();
  expect((await (await adminOf(system)).do("overview")).total).toMatchObject({
    duplicatesPrevented: 5,
    savedMicros: 5 * PRICE,
  });
});

test("a replay writes nothing itself: a thousand of them are stored as a few rows", async () => {
  const { system, acme } = await startWithAccount();
  await acme.send({}, { key: "k" });
  for (let round = 0; round < 10; round++)
    await Promise.all(times(100, () => acme.send({}, { key: "k" })));
  await system.drain();
  const rows = await system.database.sql("select times from retries");
  expect(rows.reduce((sum, row) => sum + row.times, 0)).toBe(1000);
  expect(rows.length).toBeLessThan(200);
});

test("a message is found by its id, key, tag, or any spelling of a recipient", async () => {
  const { system, acme, api } = await startInbox();
  const admin = await adminOf(system);
  const id = await acme.accept({ tags: { order: "7" } }, { key: "visit-81" });
  const mail = await acme.acceptEmail({
    to: "grace@example.org",
    cc: "copied@example.org",
    tags: ["pushed"],
  });
  const { results } = (
    await acme.post(
      "/messaging/batch",
      { messages: [{ ...TEXT, to: "+15557650000" }] },
      { key: "batch" },
    )
  ).body;
  const update = await api.push({}, { key: "pushed" });
  await acme.send({ from: "+14155550199" }, { key: "refused" });
  const find = async (q, more) => idsOf(await admin.do("message list", { q, ...more }));

  for (const q of [id, ` ${id}\u200b`, "visit-81", "order:7", RECIPIENT, "1 (555) 765-4321"])
    expect([q, await find(q)]).toEqual([q, [id]]);
  expect([await find("Copied <Copied@example.org>"), await find("pushed", { by: "tag" })]).toEqual([
    [mail],
    [mail],
  ]);
  expect((await find("pushed")).slice(1)).toEqual([mail]);
  expect(await find("batch")).toEqual([results[0].receipt.messageId]);
  const nudges = await find(ADA);
  expect([nudges.length, await find("pushed", { by: "key" }), await find(update.id)]).toEqual([
    1,
    nudges,
    nudges,
  ]);
  expect([
    await find("nothing"),
    await find("visit-81", { type: "email" }),
    await find(RECIPIENT, { until: "2001-01-01" }),
  ]).toEqual([[], [], []]);
  expect((await admin.do("message list", { q: "refused" })).refusals).toEqual([
    { account: "acme", status: 422, code: "sender_not_provisioned" },
  ]);
  await system.account({ name: "other", sender: "+14155550199" });
  expect(await find(id, { account: "other" })).toEqual([]);
});

test("a search and its export go on past a stretch of history, and miss nothing at its edge", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const later = { sendAtMs: Date.now() + DAY };
  const draftTo = (to) =>
    draftMessage(system.db, acme.id, "send", { ...TEXT, to, type: "sms", tags: [], extras: later });
  const [theirs, others] = [draftTo(RECIPIENT), draftTo("+15557650000")];
  const terms = { route: "main", profileId: null, priceMicros: 0, keyHash: null };
  const store = (count, draft) =>
    system.db.transaction([acme.id], (tx) => times(count, () => storeMessage(tx, draft, terms).id));
  const ids = (await store(120, theirs)).reverse();
  await store(49_990, others);

  const pages = [await admin.do("message list", { q: RECIPIENT })];
  while (pages.at(-1).next)
    pages.push(await admin.do("message list", { q: RECIPIENT, before: pages.at(-1).next }));
  expect(pages.map(({ messages }) => messages.length)).toEqual([10, 50, 50, 10]);
  expect(pages.flatMap(idsOf)).toEqual(ids);
  const { text } = await admin.call("message list", { q: RECIPIENT, format: "csv" });
  expect(parse(text, { bom: true, columns: true }).map(({ id }) => id)).toEqual(ids);
});

test("an export keeps numbers and formulas as text, and a bad filter gets its error", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  for (const body of ["=1+1", "00123"]) await acme.accept({ body });
  const { text, headers } = await admin.call("message list", { format: "csv" });
  expect(parse(text, { bom: true, columns: true })).toMatchObject([
    { text: "'00123", to: `'${RECIPIENT}` },
    { text: "'=1+1" },
  ]);
  expect(headers["content-disposition"]).toContain("messages.csv");
  expect(await admin.call("message list", { format: "csv", since: "soon" })).toMatchObject({
    status: 400,
    body: { code: "validation_error" },
  });
});

test("a timeline has the request, its retries, each attempt, the money and the webhooks", async () => {
  const { system, acme, twilio } = await startWithAccount({ providers: ["main", "spare"] });
  await subscribe(acme, ["message.delivered"]);
  twilio.next((call) => call.throttle(1));
  const id = await acme.accept({}, { key: "k" });
  await system.drain();
  system.advance(MINUTE);
  await system.callBack(system.spare.receipt(system.spare.calls[0], "delivered"), "spare");
  for (const body of [TEXT.body, "Other"]) {
    await system.pass(MINUTE);
    await acme.send({ body }, { key: "k" });
  }
  await system.drain();

  const { timeline } = await (await adminOf(system)).do("message show", { id });
  const credential = { id: acme.credential.accessKeyId };
  expect(timeline.filter(({ kind }) => kind !== "ledger")).toMatchObject([
    { kind: "request", credential, hasKey: true },
    { kind: "attempt", provider: "main" },
    { kind: "answer", outcome: "unavailable" },
    { kind: "attempt", provider: "spare" },
    { kind: "receipt", outcome: "delivered" },
    { kind: "webhook", type: "message.delivered", status: "DELIVERED" },
    { kind: "replay", credential, times: 1 },
    { kind: "conflict", credential, times: 1 },
  ]);
  expect(timeline.filter(({ kind }) => kind === "ledger")).toMatchObject([
    { entry: "reserve", reservedMicros: PRICE },
    { entry: "charge", balanceMicros: -PRICE },
  ]);
});

test("login codes and sign-in links show only in the sandbox, and links only to who may act", async () => {
  const { system, acme, twilio, nudge } = await startInbox();
  const admin = await adminOf(system);
  await acme.post("/twofa/verifications", { channel: "SMS", to: RECIPIENT });
  await nudge(BY_SMS);
  const secrets = twilio.bodies.map((text) => /\/inbox\/\w+|\b\d{6}\b/.exec(text)[0]);
  const list = await admin.call("message list");
  const answers = await Promise.all([
    admin.call("message list", { format: "csv" }),
    admin.call("sandbox list", { account: "acme" }),
    ...idsOf(list.body).map((id) => admin.call("message show", { id })),
  ]);
  expect([secrets.length, list.text.includes("••••••")]).toEqual([2, true]);
  for (const { text } of [list, ...answers])
    for (const secret of secrets)
      expect(text).not.toMatch(new RegExp(`(?<!\\w)${secret}\\b|${secret}$`));

  const trial = await system.account({
    name: "trial",
    sender: "+15551234567",
    providers: ["sandbox"],
  });
  await trial.addSender("sandbox@sendonce.invalid", ["sandbox"], "email");
  await trial.post("/twofa/verifications", { channel: "SMS", to: RECIPIENT });
  const bearer = { authorization: `Bearer ${trial.credential.secretAccessKey}` };
  await trial.post(
    "/api/v1/messages",
    { recipient_email: ADA, subject: "Hi", body: "Hi" },
    { headers: bearer, key: "k" },
  );
  const shownTo = async (who) => (await who.do("sandbox list", { account: "trial" })).messages;
  expect(await shownTo(admin)).toMatchObject([
    { body: expect.stringMatching(/\d{6}/) },
    { link: expect.stringContaining("/inbox/") },
  ]);
  expect((await shownTo(await adminOf(system, { readOnly: true })))[1].link).toBeNull();
});

test("each mistake is laid at its own credential's door, and a careful caller has none", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const caller = async (name) =>
    new Client(await admin.do("credential create", { account: "acme", name }), system.nodes);
  const [keyless, clashing, minting] = [
    await caller("keyless"),
    await caller("clashing"),
    await caller("minting"),
  ];
  for (const body of ["A", "A", "B"]) await acme.accept({ body }, { key: `careful-${body}` });
  await system.pass(HOUR);
  await acme.accept({ body: "B" }, { key: "an-hour-later" });
  await acme.post(
    "/messaging/batch",
    { messages: [{ ...TEXT, body: "In a batch" }] },
    { key: "batch" },
  );
  await keyless.accept({ body: "No key" });
  const unkeyed = await keyless.accept({ body: "No key" });
  const clashed = await clashing.accept({ body: "First" }, { key: "k" });
  await clashing.send({ body: "Second" }, { key: "k" });
  await minting.accept({}, { key: "1" });
  const repeated = await minting.accept({}, { key: "2" });
  await acme.set({ repeatWindowMs: HOUR });
  for (const key of ["3", "4"]) await minting.accept({ body: "Guarded" }, { key });
  await system.drain();

  const { mistakes } = await admin.do("mistakes");
  expect(
    mistakes
      .map(({ kind, credential, count, examples }) => [kind, credential.name, count, examples])
      .sort(),
  ).toEqual([
    ["caught", "minting", 1, []],
    ["conflicts", "clashing", 1, [clashed]],
    ["repeated", "minting", 1, [repeated]],
    ["unkeyed", "keyless", 2, [unkeyed]],
  ]);
});

test("a resend that is decided from a stale list does not resend again", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  twilio.always((call) => call.hangUp());
  const ids = [await acme.accept()];
  await system.drain();
  const { asOf } = await admin.do("unknown list");
  for (const resolved of [ids, []]) {
    system.advance(MINUTE);
    expect((await admin.do("unknown resolve", { verdict: "resend", ids, asOf })).resolved).toEqual(
      resolved,
    );
    await system.drain();
  }
  expect(twilio.calls).toHaveLength(2);
});

test("a paused webhook keeps its events until it is resumed", async () => {
  const { system, acme } = await startWithAccount();
  const [admin, hook] = [await adminOf(system), await subscribe(acme, ["message.sent"])];
  await admin.do("webhook pause", { id: hook.id });
  await acme.accept();
  await system.drain();
  await system.pass(DAY);
  expect([hook.posts.length, (await admin.do("webhook list")).webhooks]).toMatchObject([
    0,
    [{ paused: true, pending: 1 }],
  ]);
  await admin.do("webhook resume", { id: hook.id });
  await system.drain();
  const { body, text } = await admin.call("webhook list");
  expect([hook.posts.length, body.webhooks]).toMatchObject([
    1,
    [{ pending: 0, lastSuccessAt: expect.any(String) }],
  ]);
  expect(text).not.toContain(hook.secret);
});

test("the sandbox uses up no real key or money, speaks for no real person, and leaves none in the log", async () => {
  const { system, acme, twilio } = await startWithAccount();
  const admin = await adminOf(system);
  const account = "acme";
  await admin.do("sandbox send", {
    account,
    channel: "sms",
    to: RECIPIENT,
    body: "Trial",
    key: "k",
  });
  await admin.do("sandbox reply", { account, from: RECIPIENT, body: "HELP" });
  await system.drain();
  expect([twilio.calls.length, await acme.funds()]).toEqual([0, { balance: 0, reserved: 0 }]);
  expect(await acme.send({}, { key: "k" })).toMatchObject({ status: 202, replayed: false });
  expect(
    (await admin.call("sandbox reply", { account, from: "+447911123456", body: "START" })).status,
  ).toBe(400);
  expect((await admin.call("log")).text).not.toMatch(/5557654321|Trial|7911123456/);
  await admin.do("recipient erase", { account, address: RECIPIENT });
  expect(
    JSON.stringify(await system.database.sql("select body from idempotency_keys")),
  ).not.toContain(RECIPIENT);
});

test("a search finds what a person wrote, a tag that looks like a number, and each key's own login code", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const find = async (q) => (await admin.do("message list", { q })).messages;
  await acme.accept({ tags: ["10023456"] });
  await system.reply("Where is it?");
  expect((await find(RECIPIENT)).map(({ preview }) => preview)).toEqual([
    "Where is it?",
    TEXT.body,
  ]);
  expect(await find("10023456")).toHaveLength(1);

  for (const key of ["login-1", "login-2"]) {
    await acme.post("/twofa/verifications", { channel: "SMS", to: "+15557650000" }, { key });
    await system.drain();
    system.advance(MINUTE);
  }
  expect([...(await find("login-2")), ...(await find("login-1"))]).toEqual(
    await find("+15557650000"),
  );
});

test("pretend deliveries do not raise the rate, and repeats are seen through other texts", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  await acme.accept({ from: "+15551234567" }, { key: "trial" });
  for (const [key, order] of [111, 222, 111, 222].entries())
    await acme.accept({ body: `Order ${order}` }, { key: `k${key}` });
  await system.drain();
  expect((await admin.do("overview")).total).toMatchObject({
    accepted: 5,
    sandbox: 1,
    sent: 4,
    deliveryRate: null,
  });
  expect((await admin.do("mistakes")).mistakes).toMatchObject([{ kind: "repeated", count: 2 }]);
});
