import { expect, test } from "vitest";
import { SANDBOX_NUMBER } from "../../src/accounts/senders.ts";
import { FakeResend } from "../fakes/resend.ts";
import { FakeSmtp } from "../fakes/smtp.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeTwilio } from "../fakes/twilio.ts";
import { RECIPIENT } from "../support/client.ts";
import { HOUR, inParallel, MINUTE, tally, times } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const paidFor = (successes) => ({ balance: 0 - 35_000 * successes, reserved: 0 });
const wrong = (code) => (code === "000000" ? "000001" : "000000");

async function startVerify(options) {
  const { system, main, acme } = await startWithAccount(options);
  const { channel, to } = main.sample;
  const start = (changes, options) =>
    acme.post("/twofa/verifications", { channel: channel.toUpperCase(), to, ...changes }, options);
  const check = (id, code, options) =>
    acme.post(`/twofa/verifications/${id}/check`, { code }, options);
  /** Gives the verification's id, and the code as its recipient reads it. */
  async function receive(changes) {
    const { verificationId } = (await start(changes)).body;
    await system.drain();
    const { text, html } = main.calls.at(-1);
    return [verificationId, /\d{6}/.exec(text || html)[0]];
  }
  return { system, main, acme, start, check, receive };
}

test.for([
  ["SMS", FakeTwilio],
  ["email", FakeSmtp],
  ["Telegram", FakeTelegram],
])("a code by %s works once, and only its success is charged", async ([, Fake]) => {
  const { acme, check, receive } = await startVerify({ Fake });
  const [id, code] = await receive();
  expect((await check(id, wrong(code))).body).toMatchObject({ status: "PENDING", valid: false });
  expect(await acme.funds()).toEqual(paidFor(0));

  const typed = ` ${code.slice(0, 3)} ${code.slice(3)}`;
  expect((await check(id, typed)).body).toMatchObject({ status: "VERIFIED", valid: true });
  expect((await check(id, code)).body.valid).toBe(false);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("five starts at once send one text, and a resend keeps the code and the guesses", async () => {
  const { system, main, start, check, receive } = await startVerify();
  const answers = await Promise.all(times(5, () => start()));
  const [id, code] = await receive();
  expect(answers).toMatchObject(times(5, () => ({ status: 201, body: { verificationId: id } })));
  expect(main.calls).toHaveLength(1);

  await check(id, wrong(code));
  system.advance(MINUTE);
  expect(await receive()).toEqual([id, code]);
  expect(main.calls).toHaveLength(2);
  expect((await check(id, code)).body).toMatchObject({ valid: true, checksLeft: 3 });
});

test("of twenty right checks at once one succeeds, with one charge", async () => {
  const { acme, check, receive } = await startVerify();
  const [id, code] = await receive();
  const answers = await Promise.all(times(20, () => check(id, code)));

  expect(tally(answers.map(({ body }) => body.valid))).toEqual({ true: 1, false: 19 });
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("of twenty wrong checks at once five are judged, and the code then fails", async () => {
  const { acme, check, receive } = await startVerify();
  const [id, code] = await receive();
  const answers = await Promise.all(times(20, () => check(id, wrong(code))));

  expect(tally(answers.map(({ body }) => body.status))).toEqual({ PENDING: 4, FAILED: 16 });
  expect((await check(id, code)).body).toMatchObject({ status: "FAILED", valid: false });
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("a start and a check replay under their keys", async () => {
  const { system, main, start, check, receive } = await startVerify();
  const first = await start({}, { key: "start" });
  const [id, code] = await receive();
  system.advance(MINUTE);
  expect(await start({}, { key: "start" })).toMatchObject({ replayed: true, text: first.text });
  expect((await start({ to: "+15557650000" }, { key: "start" })).status).toBe(409);

  for (const _ of [1, 2]) expect((await check(id, code, { key: "check" })).body.valid).toBe(true);
  await system.drain();
  expect(main.calls).toHaveLength(1);
});

test("a code expires, and one that is still queued then is never sent", async () => {
  const { system, main, acme, start, check, receive } = await startVerify();
  const [id, code] = await receive();
  await acme.set({ paused: true });
  await start({ to: "+15557650000" });
  system.advance(10 * MINUTE);
  await acme.set({ paused: false });
  await system.drain();

  expect((await check(id, code)).body).toMatchObject({ status: "EXPIRED", valid: false });
  expect(main.calls).toHaveLength(1);
});

test("the code is in no answer, webhook or log, and no other account can check it", async () => {
  const { system, acme, receive } = await startVerify();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  const receiver = await subscribe(acme);
  const [id, code] = await receive();
  const [message] = await system.database.sql("select id from messages");
  const paths = [
    `/twofa/verifications/${id}`,
    `/messaging/sends/${message.id}`,
    "/messaging/messages",
  ];
  const answers = await Promise.all(paths.map((path) => acme.get(path)));

  const shown = [...answers.map(({ text }) => text), ...system.logLines].join();
  expect(shown).not.toMatch(new RegExp(`\\b${code}\\b`));
  expect(receiver.posts).toEqual([]);
  expect((await globex.post(`/twofa/verifications/${id}/check`, { code })).status).toBe(404);
});

test("in the sandbox the look-up shows the code, and success is free", async () => {
  const { acme, start, check } = await startVerify({
    sender: SANDBOX_NUMBER,
    providers: ["sandbox"],
  });
  const id = (await start()).body.verificationId;
  const { code } = (await acme.get(`/twofa/verifications/${id}`)).body;

  expect((await check(id, code)).body).toMatchObject({ valid: true, sandbox: true });
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("one recipient gets five codes in ten minutes", async () => {
  const { system, main, start } = await startVerify();
  const statuses = [];
  for (let round = 0; round < 6; round++) {
    statuses.push((await start()).status);
    await system.pass(MINUTE);
  }
  expect(statuses).toEqual([201, 201, 201, 201, 201, 429]);
  expect(main.calls).toHaveLength(5);
});

test("pumping through a range of numbers is capped, and an entered code does not count", async () => {
  const { system, start, check, receive } = await startVerify();
  await check(...(await receive({ to: "+447400123999" })));
  const answers = await Promise.all(times(40, (n) => start({ to: `+447400123${100 + n}` })));

  expect(tally(answers.map(({ body }) => body.cap ?? "sent"))).toEqual({ sent: 30, prefix: 10 });
  expect((await start()).status).toBe(201);
  await system.pass(HOUR);
  expect((await start({ to: "+447400123500" })).status).toBe(201);
});

test("pumping across ranges meets the account's cap", async () => {
  const { start } = await startVerify();
  const answers = await inParallel(1010, (n) => start({ to: `+4474${10_000 + n}000` }));
  expect(tally(answers.map(({ body }) => body.cap ?? "sent"))).toEqual({ sent: 1000, account: 10 });
});

test("an SMS template needs an own number, and can be changed and deleted", async () => {
  const { main, acme, start, receive } = await startVerify();
  const template = { channel: "SMS", name: "Login", body: "Old {{code}}" };
  const { templateId } = (await acme.post("/twofa/templates", template)).body;
  const path = `/twofa/templates/${templateId}`;
  await acme.request("PATCH", path, { body: "{{ code }} is your Acme code" });
  expect((await start({ templateId })).body.code).toBe("template_requires_own_number");

  const [{ id: fromPhoneNumberId }] = (await acme.get("/phone-numbers")).body.numbers;
  const [, code] = await receive({ templateId, fromPhoneNumberId });
  expect(main.bodies).toEqual([`${code} is your Acme code`]);
  await acme.request("DELETE", path);
  expect((await acme.get("/twofa/templates")).body).toEqual({ templates: [] });
  expect((await start({ templateId, fromPhoneNumberId })).body.code).toBe("template_not_found");
});

test("an email template sets the subject and an HTML body", async () => {
  const { main, acme, receive } = await startVerify({ Fake: FakeSmtp });
  const wording = { subject: "Code {{code}}", bodyType: "HTML", body: "<b>{{code}}</b>" };
  const created = await acme.post("/twofa/templates", { channel: "EMAIL", name: "L", ...wording });
  const [, code] = await receive({ templateId: created.body.id });

  expect(main.accepted).toMatchObject([
    { html: `<b>${code}</b>`, headers: { subject: `Code ${code}` } },
  ]);
});

test("bad input names its cause, and costs no guess", async () => {
  const { acme, start, check, receive } = await startVerify();
  const [id] = await receive();
  const template = (changes) =>
    acme.post("/twofa/templates", { channel: "SMS", name: "L", body: "{{code}}", ...changes });
  for (const [answer, words] of [
    [await start({ channel: "VOICE" }), "makes no calls"],
    [await start({ channel: "EMAIL", to: RECIPIENT }), "an email address"],
    [await start({ channel: "TELEGRAM", to: "7000000001" }), "no such sender"],
    [await check(id, "12345"), "six digits"],
    [await template({ body: "No placeholder" }), "must contain {{code}}"],
    [await template({ body: "{{code}}".padEnd(481) }), "at most 480"],
    [await template({ channel: "EMAIL" }), "subject is required"],
  ]) {
    expect(answer.body.message).toContain(words);
  }
  expect((await acme.get(`/twofa/verifications/${id}`)).body.checksLeft).toBe(5);
});

test("a reply that quotes its code does not show it", async () => {
  const { system, acme, receive } = await startVerify({ Fake: FakeResend });
  const [, code] = await receive();
  await system.reply(`Automatic reply: ${code} is your code`);
  const { messages } = (await acme.get("/messaging/messages")).body;
  expect(messages).toMatchObject([{ subject: "Automatic reply: •••••• is your code" }]);
});
