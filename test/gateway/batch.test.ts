import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { Client, RECIPIENT, TEXT } from "../support/client.ts";
import { PRICE, paidFor, tally, times } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const item = (idempotencyKey, changes) => ({ ...TEXT, idempotencyKey, ...changes });
const batch = (client, messages, key) => client.post("/messaging/batch", { messages }, { key });
const outcomesOf = ({ body }) =>
  body.results.map(
    ({ status, replayed, error }) => `${error?.code ?? status}${replayed ? " again" : ""}`,
  );

test("a thousand sends, posted three times at once under one key, go once each", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const messages = times(1000, (n) => ({ ...TEXT, body: `Text ${n}` }));
  const answers = await Promise.all(times(3, () => batch(acme, messages, "k")));
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  expect(tally(answers.map(({ replayed }) => replayed))).toEqual({ false: 1, true: 2 });
  expect(answers[0].body).toMatchObject({ accepted: 1000, refused: 0 });
  await system.drain();
  expect([twilio.calls.length, new Set(twilio.bodies).size]).toEqual([1000, 1000]);
  expect(await acme.funds()).toEqual(paidFor(1000));
});

test("each item has the answer that a single send would, and shares its keys", async () => {
  const { acme } = await startWithAccount();
  const single = await acme.send({}, { key: "single" });
  const answer = await batch(acme, [
    item("single", { to: "+1 555 765 4321" }),
    item("single", { body: "Other" }),
    item("new"),
    item("new"),
    item("stranger", { from: "+14155550199" }),
    item("bad", { to: "555" }),
    item("a b"),
    item(""),
    null,
    TEXT,
  ]);
  expect(outcomesOf(answer)).toEqual([
    ...["202 again", "idempotency_conflict", "202", "202 again", "sender_not_provisioned"],
    ...[
      "validation_error",
      "invalid_idempotency_key",
      "invalid_idempotency_key",
      "validation_error",
      "202",
    ],
  ]);
  expect(answer.body.results[0].receipt).toEqual(single.body);
  expect(await acme.send({}, { key: "new" })).toMatchObject({
    replayed: true,
    body: answer.body.results[2].receipt,
  });
  expect((await acme.send({ from: "+14155550199" }, { key: "stranger" })).replayed).toBe(true);
  expect(await acme.send({}, { key: "bad" })).toMatchObject({ status: 202, replayed: false });
  expect(await acme.count()).toBe(4);
});

test("items that are regrouped into overlapping batches and single sends go once each", async () => {
  const { acme } = await startWithAccount();
  const items = times(60, (n) => item(`k${n}`, { body: `Text ${n}` }));
  await Promise.all([
    ...times(5, (n) => batch(acme, items.slice(n * 10, n * 10 + 20).reverse(), `call-${n}`)),
    ...items.map(({ body, idempotencyKey: key }) => acme.accept({ body }, { key })),
  ]);
  expect(await acme.count()).toBe(60);
});

test("the call's key binds the items, their order and their keys", async () => {
  const { acme } = await startWithAccount();
  const [a, b, bad] = [item("a"), item("b", { body: "B" }), item("c", { to: "555" })];
  await batch(acme, [a, b, bad], "k");
  expect((await batch(acme, [{ ...a, type: "sms" }, b, bad], "k")).replayed).toBe(true);
  for (const changed of [
    [b, a, bad],
    [a, b],
    [item("z"), b, bad],
    [a, b, item("c")],
  ])
    expect((await batch(acme, changed, "k")).body.code).toBe("idempotency_conflict");
  expect((await acme.send({}, { key: "k" })).status).toBe(409);
  expect((await acme.get("/messaging/sends?idempotencyKey=k")).body.message).toContain("batch");
  expect(await acme.count()).toBe(2);
});

test("a batch that is wrong as a whole writes nothing", async () => {
  const { acme } = await startWithAccount();
  for (const messages of [[], undefined, TEXT, times(1001, () => TEXT), [TEXT, item("k")]])
    expect((await batch(acme, messages, "k")).body.message).toMatch(/^messages/);
  await acme.set({ requiresKey: true });
  expect((await batch(acme, [item("a"), TEXT])).body.code).toBe("idempotency_key_required");
  expect(await acme.count()).toBe(0);
  expect([
    (await batch(acme, [item("a")])).status,
    (await batch(acme, [TEXT], "k")).status,
  ]).toEqual([200, 200]);
});

test("money runs out in the middle of a batch, and those refusals are stored", async () => {
  const { acme } = await startWithAccount({ plan: "scale", micros: 2 * PRICE });
  const items = times(3, (n) => item(`k${n}`));
  expect(outcomesOf(await batch(acme, items))).toEqual(["202", "202", "insufficient_balance"]);
  await acme.topUp(PRICE);
  expect(outcomesOf(await batch(acme, items))).toEqual([
    "202 again",
    "202 again",
    "insufficient_balance again",
  ]);
});

test("erasure takes a person out of a batch's stored answer, and leaves the others", async () => {
  const { system, acme } = await startWithAccount();
  const messages = [item("a"), TEXT, { ...TEXT, to: "+15557650000" }];
  await batch(acme, messages, "k");
  await (await adminOf(system)).do("recipient erase", { account: "acme", address: RECIPIENT });
  const { body } = await batch(acme, messages, "k");
  expect(body.results.map(({ receipt }) => receipt.to)).toEqual([null, null, "+15557650000"]);
  expect(
    JSON.stringify(await system.database.sql("select body from idempotency_keys")),
  ).not.toContain(RECIPIENT);
});

test("a preview prices each item and shows its key's answer, and writes nothing", async () => {
  const { system, acme } = await startWithAccount({ plan: "scale", micros: 2 * PRICE });
  const messageId = await acme.accept({}, { key: "sent" });
  await acme.send({ body: "a".repeat(161) }, { key: "poor" });
  await system.reply("STOP", { from: "+15557650000" });
  const before = [await acme.count(), await acme.funds()];
  const messages = [
    item("sent", { body: "Other" }),
    item("poor"),
    item("new", { body: "a".repeat(161) }),
    item("stop", { to: "+15557650000" }),
    {},
  ];
  const { body } = await acme.post("/messaging/batch/preview", { messages });
  expect(body.results).toMatchObject([
    { stored: { status: 202, messageId } },
    { stored: { status: 402, code: "insufficient_balance" } },
    { stored: null, error: null, segments: 2, priceMicros: 2 * PRICE },
    { error: { code: "recipient_opted_out" }, priceMicros: 0 },
    { error: { code: "validation_error" } },
  ]);
  expect(body.availableMicros).toBe(before[1].balance - before[1].reserved);
  expect([await acme.count(), await acme.funds()]).toEqual(before);
  expect((await acme.send({ to: "+15557650000" }, { key: "stop" })).replayed).toBe(false);

  const narrow = await (await adminOf(system)).do("credential create", {
    account: "acme",
    permissions: ["messages.send"],
  });
  expect(
    (await new Client(narrow, system.nodes).post("/messaging/batch/preview", { messages })).body
      .availableMicros,
  ).toBeNull();
});
