import { expect, test } from "vitest";
import { addCredential, revokeCredential } from "../../src/accounts/credentials.ts";
import { Client, RECIPIENT, SENDER, TEXT } from "../support/client.ts";
import { stallWriters } from "../support/database-faults.ts";
import { DAY, PRICE, paidFor, SECOND, tally, times } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";
import { startProxy } from "../support/tcp-proxy.ts";

const key = "visit-81";

test("a retry gets the first answer, marked as a replay, under a fresh request id", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const first = await acme.send({}, { key });
  const second = await acme.send({}, { key });
  await system.drain();

  expect(first).toMatchObject({ status: 202, replayed: false });
  expect(first.body).toEqual({
    messageId: expect.stringMatching(/^msg_[0-9A-HJKMNP-TV-Z]{26}$/),
    type: "SMS",
    status: "QUEUED",
    to: RECIPIENT,
    from: SENDER,
  });
  expect(second).toMatchObject({ status: 202, replayed: true, text: first.text });
  expect(first.headers["x-request-id"]).toMatch(/^req_/);
  expect(second.headers["x-request-id"]).not.toBe(first.headers["x-request-id"]);
  expect(twilio.bodies).toEqual([TEXT.body]);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("after a cut connection, a reworded retry at another node is a replay", async () => {
  const { system, twilio, acme } = await startWithAccount({ nodeCount: 2 });
  const link = await startProxy(system.nodes[0].url);
  link.intercept = () => "drop answer";
  const cut = acme.send({ type: "SMS" }, { key, node: { url: new URL(link.url).origin } });
  await expect(cut).rejects.toThrow("other side closed");
  link.stop();

  const reordered = `{ "body": "${TEXT.body}",\n "to": "${RECIPIENT}", "from": "${SENDER}" }`;
  const retry = await acme.send(reordered, { key, node: system.nodes[1] });
  await system.drain();

  const { messages } = (await acme.get("/messaging/messages")).body;
  expect(retry).toMatchObject({ status: 202, replayed: true });
  expect(messages.map((message) => message.messageId)).toEqual([retry.body.messageId]);
  expect(twilio.accepted).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("50 simultaneous requests under one key make one message and one charge", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const answers = await Promise.all(times(50, () => acme.send({}, { key })));
  await system.drain();

  expect(tally(answers.map(({ status, replayed }) => [status, replayed]))).toEqual({
    "202,false": 1,
    "202,true": 49,
  });
  expect(new Set(answers.map((answer) => answer.text)).size).toBe(1);
  expect(twilio.accepted).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("of different bodies racing under one key, one wins and the rest conflict", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const answers = await Promise.all(times(20, (n) => acme.send({ body: `v${n}` }, { key })));
  await system.drain();

  expect(tally(answers.map((answer) => answer.status))).toEqual({ 202: 1, 409: 19 });
  expect(twilio.bodies).toEqual([`v${answers.findIndex((answer) => answer.status === 202)}`]);
});

test("a retry after delivery and a restart gets the QUEUED receipt, byte for byte", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const first = await acme.send({}, { key });
  await system.drain();
  await system.callBack(twilio.receipt(twilio.accepted[0], "delivered"));
  await system.restart();

  expect(await acme.statusOf(first.body.messageId)).toBe("DELIVERED");
  expect(await acme.send({}, { key })).toMatchObject({ replayed: true, text: first.text });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
});

test("a retry under a rotated credential gets the original 202", async () => {
  const { system, acme } = await startWithAccount();
  const first = await acme.send({}, { key });
  await acme.send({}, { key });
  const { credential } = await system.db.transaction([acme.id], (tx) => addCredential(tx, acme.id));
  const rotated = new Client(credential, system.nodes);
  await revokeCredential(system.db, { id: acme.credential.accessKeyId, account_id: acme.id });

  expect((await acme.send({}, { key })).status).toBe(401);
  expect(await rotated.send({}, { key })).toMatchObject({ status: 202, text: first.text });
});

test.for([
  ["the balance ran out", { plan: "scale", micros: PRICE }, 402],
  ["the quota was reached", { limits: { smsSegments: 1 } }, 429],
])("a retry after %s gets the original 202", async ([, account, refusal]) => {
  const { system, twilio, acme } = await startWithAccount(account);
  const first = await acme.send({}, { key });

  expect((await acme.send({}, { key: "another" })).status).toBe(refusal);
  expect(await acme.send({}, { key })).toMatchObject({ status: 202, text: first.text });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
});

test("a 402 is replayed after a top-up, and a new key then goes through", async () => {
  const { system, acme } = await startWithAccount({ plan: "scale" });
  const refused = await acme.send({}, { key });
  await acme.topUp(PRICE);

  expect(refused).toMatchObject({
    status: 402,
    replayed: false,
    body: { code: "insufficient_balance", message: "Insufficient balance" },
  });
  expect(await acme.send({}, { key })).toMatchObject({
    status: 402,
    replayed: true,
    text: refused.text,
  });
  expect((await acme.send({}, { key: "new" })).status).toBe(202);
  await system.drain();
  expect(await acme.funds()).toEqual({ balance: 0, reserved: 0 });
});

test("a 429 is replayed after the limit lifts, and a new key then goes through", async () => {
  const { system, acme } = await startWithAccount({ limits: { requestsPerSecond: 1, burst: 1 } });
  await acme.accept();
  system.advance(-DAY); // So that the bucket cannot refill, however slow the machine.
  const refused = await acme.send({}, { key });
  system.advance(DAY + SECOND);

  expect(refused).toMatchObject({ status: 429, body: { code: "rate_limited" } });
  expect(await acme.send({}, { key })).toMatchObject({
    status: 429,
    replayed: true,
    text: refused.text,
    headers: { "retry-after": "1" },
  });
  expect((await acme.send({}, { key: "new" })).status).toBe(202);
  await system.drain();
  expect(await acme.funds()).toEqual(paidFor(2));
});

test("other content under a key conflicts, and the original still replays", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.addSender("+14155550101");
  const [a, b] = ["https://media.invalid/a.png", "https://media.invalid/b.png"];
  const original = { type: "MMS", mediaUrls: [a, b], tags: ["x", "y"] };
  const first = await acme.send(original, { key });

  for (const change of [
    { body: `${TEXT.body} ` },
    { to: "+15557654322" },
    { from: "+14155550101" },
    { mediaUrls: [a] },
    { mediaUrls: [b, a] },
    { tags: ["y", "x"] },
    { tags: { x: "y" } },
    { tags: [] },
    { type: "SMS", mediaUrls: [] },
  ]) {
    expect(await acme.send({ ...original, ...change }, { key })).toMatchObject({
      status: 409,
      replayed: false,
      body: { code: "idempotency_conflict" },
    });
  }
  expect(await acme.send(original, { key })).toMatchObject({ replayed: true, text: first.text });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
});

test("a key binds what a request means, not how it is spelled", async () => {
  const { acme } = await startWithAccount();
  await acme.accept({}, { key });
  await acme.accept({ tags: { a: "1", 10: "2", b: "3" } }, { key: "tagged" });

  for (const spelling of [
    { type: "SMS", mediaUrls: [], tags: [] },
    { type: null, mediaUrls: null, tags: null },
    { tags: {}, unknownField: 7 },
    { to: "+1 (555) 765-4321", from: "001 415 555 0100" },
  ]) {
    expect(await acme.send(spelling, { key })).toMatchObject({ status: 202, replayed: true });
  }
  const reordered = await acme.send({ tags: { b: "3", a: "1", 10: "2" } }, { key: "tagged" });
  expect(reordered).toMatchObject({ status: 202, replayed: true });
});

test("a key replays on day 89 and is new work on day 91, as retries do not extend it", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const first = await acme.accept({}, { key });
  await system.drain();

  system.advance(89 * DAY);
  expect(await acme.accept({}, { key })).toBe(first);
  system.advance(2 * DAY);
  const renewed = await Promise.all(times(5, () => acme.accept({}, { key })));
  await system.restart();
  renewed.push(await acme.accept({}, { key }));
  await system.drain();

  expect(new Set(renewed).size).toBe(1);
  expect(renewed).not.toContain(first);
  expect(twilio.accepted).toHaveLength(2);
  expect(await acme.funds()).toEqual(paidFor(2));
});

test("two accounts that use one key get two messages, and neither sees the other's", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  const ours = await acme.accept({}, { key });
  const theirs = await globex.accept({ from: "+14155550199" }, { key });
  await system.drain();

  expect(twilio.accepted).toHaveLength(2);
  expect((await acme.get(`/messaging/sends/${theirs}`)).status).toBe(404);
  expect((await globex.get(`/messaging/sends/${ours}`)).status).toBe(404);
  expect((await globex.get(`/messaging/sends?idempotencyKey=${key}`)).body.messageId).toBe(theirs);
  expect([await acme.count(), await globex.count()]).toEqual([1, 1]);
  expect([await acme.funds(), await globex.funds()]).toEqual([paidFor(1), paidFor(1)]);
});

test("sends with no key, or with keys that differ only in case, are separate", async () => {
  const { acme } = await startWithAccount();
  for (const options of [{}, {}, { key: "a" }, { key: "A" }]) await acme.accept({}, options);
  expect(await acme.count()).toBe(4);
});

test("a key is 1 to 128 printable ASCII characters with no spaces", async () => {
  const { acme } = await startWithAccount();
  for (const bad of ["", "a b", "a\tb", "é", "k".repeat(129)]) {
    // The broken body shows that the key is judged first.
    expect(await acme.send("{", { key: bad })).toMatchObject({
      status: 400,
      body: { code: "invalid_idempotency_key" },
    });
  }
  const everyCharacter = String.fromCharCode(...times(94, (n) => 0x21 + n));
  for (const good of ["0", "k".repeat(128), everyCharacter]) await acme.accept({}, { key: good });
  expect(await acme.count()).toBe(3);
});

test("a duplicate of a send that stays stuck gets the 409, and later the replay", async () => {
  const { system, twilio, acme } = await startWithAccount({ accept: { duplicateWaitMs: 50 } });
  const options = { key, node: system.nodes[0] };
  const resume = await stallWriters(system);
  const both = [acme.send({}, options), acme.send({}, options)];

  expect(await Promise.race(both)).toMatchObject({
    status: 409,
    body: { code: "idempotency_in_progress" },
    headers: { "retry-after": "1" },
  });
  await resume();
  const accepted = (await Promise.all(both)).find((answer) => answer.status === 202);
  expect(await acme.send({}, { key })).toMatchObject({ replayed: true, text: accepted.text });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
});

test("neither a key nor a secret is stored as it was given", async () => {
  const { system, acme } = await startWithAccount();
  await acme.accept({}, { key });
  const stored = JSON.stringify([
    await system.database.sql("select * from idempotency_keys"),
    await system.database.sql("select * from credentials"),
  ]);

  expect(stored).toContain(acme.credential.accessKeyId);
  expect(stored).not.toContain(key);
  expect(stored).not.toContain(acme.credential.secretAccessKey.slice(3));
});
