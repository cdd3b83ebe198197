// Finding messages and reading their timelines, through the admin API.
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { draftMessage } from "../../src/messages/draft.ts";
import { storeMessage } from "../../src/messages/message.ts";
import { adminOf } from "../support/admin.ts";
import { RECIPIENT, TEXT } from "../support/client.ts";
import { DAY, MINUTE, PRICE, times } from "../support/helpers.ts";
import { ADA, BY_SMS, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const idsOf = ({ messages }) => messages.map(({ id }) => id);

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
