import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";
import { RECIPIENT, TEXT } from "../support/client.ts";
import { refuseWrites } from "../support/database-faults.ts";
import { HOUR, MINUTE, paidFor } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const inAnHour = () => ({ sendAt: new Date(Date.now() + HOUR).toISOString() });
const OPTED_OUT = { status: 422, body: { code: "recipient_opted_out" } };

test.for([
  "stop ",
  "REVOKE",
  "opt out",
  "Stop. I never signed up",
  "ＳＴＯＰ!",
  "Arrêt 🛑",
  "Stop, wrong number",
  "please stop texting me",
  "Help! Stop",
])("%j blocks new and queued messages, until START", async (typed) => {
  const { system, twilio, acme } = await startWithAccount();
  const queued = await acme.accept(inAnHour());
  expect(await system.reply(typed)).toBe(200);
  expect(await acme.send()).toMatchObject(OPTED_OUT);
  await system.pass(HOUR);
  expect(await acme.message(queued)).toMatchObject({ status: "SKIPPED", errorCode: "21610" });

  await system.reply("Start");
  await acme.accept({ body: "Welcome back" });
  await system.drain();
  expect(twilio.bodies).not.toContain(TEXT.body);
  expect(twilio.bodies).toContain("Welcome back");
  expect(await acme.funds()).toEqual(paidFor(twilio.bodies.length));
});

test("a keyword inside a sentence blocks nothing", async () => {
  const { system, acme } = await startWithAccount();
  for (const typed of ["Meet at the bus stop", "Stop by at 8", "Great. Stop.", "End of May?", ""]) {
    await system.reply(typed);
    expect((await acme.send()).status, typed).toBe(202);
  }
});

test("an opt-out holds for one account and one channel, and its reply is still told", async () => {
  const { system, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  await acme.addSender("Acme");
  await acme.addSender(TEXT.from, ["main"], "whatsapp");
  const receiver = await subscribe(acme, ["message.received"]);
  await system.reply("STOP");
  await system.drain();

  expect(await acme.send({ from: "Acme" })).toMatchObject(OPTED_OUT);
  expect((await acme.send({ type: "WHATSAPP" })).status).toBe(202);
  expect((await globex.send({ from: "+14155550199" })).status).toBe(202);
  expect(receiver.events).toMatchObject([{ data: { from: RECIPIENT, body: "STOP" } }]);
});

test("START does not bring back a message that STOP found waiting", async () => {
  const { system, acme } = await startWithAccount();
  const queued = await acme.accept(inAnHour());
  await system.reply("STOP");
  system.advance(1);
  await system.reply("START");
  await system.pass(HOUR);
  expect(await acme.statusOf(queued)).toBe("SKIPPED");
});

test("a repeated callback of an old START does not undo a STOP", async () => {
  const { system, acme } = await startWithAccount();
  await system.reply("START", { id: "first" });
  await system.reply("STOP");
  await system.reply("START", { id: "first" });
  expect(await acme.send()).toMatchObject(OPTED_OUT);
});

test("a STOP that cannot be stored is not acknowledged", async () => {
  const { system, acme } = await startWithAccount();
  const mend = await refuseWrites(system, "insert on opt_outs");
  expect(await system.reply("STOP", { id: "one" })).toBe(503);
  await mend();
  expect(await system.reply("STOP", { id: "one" })).toBe(200);
  expect(await acme.send()).toMatchObject(OPTED_OUT);
});

test("a reply to a number that no account owns is refused, not guessed at", async () => {
  const { system, acme } = await startWithAccount();
  expect(await system.reply("STOP", { to: "+14155550111" })).toBe(404);
  expect((await acme.send()).status).toBe(202);
});

test("keywords are answered once, and a machine that answers back gets only five", async () => {
  const { system, main } = await startWithAccount({ Fake: FakeWhatsApp });
  for (const typed of ["STOP", "STOP", ...Array(10).fill("help")]) await system.reply(typed);
  await system.drain();

  expect(main.bodies).toHaveLength(5);
  expect(main.bodies.filter((body) => body.includes("You are unsubscribed"))).toHaveLength(1);
});

test("a Brazilian mobile that WhatsApp reports without its 9 is the same recipient", async () => {
  const { system, acme } = await startWithAccount({ Fake: FakeWhatsApp });
  const content = { type: "WHATSAPP", to: "+55 31 98765-4321" };
  const queued = await acme.accept({ ...content, ...inAnHour() });
  await system.reply("STOP", { from: "+553187654321" });
  await system.pass(HOUR);

  expect(await acme.send(content)).toMatchObject(OPTED_OUT);
  expect(await acme.statusOf(queued)).toBe("SKIPPED");
});

test("unblocking a Telegram bot lifts the block, but not a typed STOP", async () => {
  const { system, main, acme } = await startWithAccount({ Fake: FakeTelegram });
  const { from, to } = main.sample;
  const status = async () => (await acme.send({ type: "TELEGRAM", from, to })).status;
  const becomes = (id, status) => system.callBack(main.membership({ id, from: to, status }));

  await becomes(1, "kicked");
  expect(await status()).toBe(422);
  await becomes(2, "member");
  expect(await status()).toBe(202);
  await system.reply("/stop");
  await becomes(3, "kicked");
  await becomes(4, "member");
  expect(await status()).toBe(422);
});

test("an operator adds, lists and removes an opt-out", async () => {
  const { system, acme } = await startWithAccount();
  await system.command("opt-out", "add", "acme", "+1 (555) 765-4321");
  expect(await acme.send()).toMatchObject(OPTED_OUT);
  expect((await system.command("opt-out", "list", "acme")).stdout).toMatch(/sms +\+15557654321/);
  await system.command("opt-out", "remove", "acme", RECIPIENT);
  expect((await acme.send()).status).toBe(202);
});

test("a START that takes itself back lifts nothing", async () => {
  const { system, acme } = await startWithAccount();
  await system.reply("STOP");
  await system.reply("Start? No, I told you to STOP");
  expect(await acme.send()).toMatchObject(OPTED_OUT);
});

test("a STOP to a removed sender reaches its last account, and no other", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  const queued = await acme.accept(inAnHour());
  await system.command("sender", "remove", "acme", TEXT.from);
  expect(await system.reply("Stop. I am ill")).toBe(200);
  await system.pass(HOUR);

  expect(await acme.statusOf(queued)).toBe("SKIPPED");
  expect(await globex.count()).toBe(0);
  expect(twilio.calls).toEqual([]);
});

test("mail reaches each account that it names, under that account's address", async () => {
  const { system, main, acme } = await startWithAccount({ Fake: FakeResend });
  const lab = await system.account({ name: "lab", sender: "lab@example.net" });
  const to = ["friend@example.org", main.sample.from];
  await system.reply("Both", { fields: { to, cc: ["lab@example.net"] } });
  await system.reply("One", { fields: { to: ["desk@example.net"] } });

  const inbox = async (client) => (await client.get("/messaging/messages")).body.messages;
  expect(await inbox(acme)).toMatchObject([{ to: main.sample.from }]);
  expect(await inbox(lab)).toMatchObject([{ to: "desk@example.net" }, { to: "lab@example.net" }]);
});

test("an opt-out that only the provider knew of is kept, so that no backup passes it", async () => {
  const { system, twilio, acme } = await startWithAccount({ providers: ["main", "spare"] });
  twilio.next((call) => call.refuse(400, 21610));
  await acme.accept();
  await system.drain();
  expect(await acme.send()).toMatchObject(OPTED_OUT);
  await system.reply("START");
  expect((await acme.send()).status).toBe(202);
});

test.for([
  ["+5215512345678", "+525512345678"],
  ["+5491123456789", "+541123456789"],
])("a STOP from %s holds for %s", async ([from, to]) => {
  const { system, acme } = await startWithAccount();
  await system.reply("STOP", { from });
  expect(await acme.send({ to })).toMatchObject(OPTED_OUT);
});

test("answers to keywords cannot be pumped", async () => {
  const { system, twilio, acme } = await startWithAccount({ plan: "scale" });
  await system.reply("help!");
  await system.drain();
  expect(twilio.calls).toEqual([]);

  await acme.topUp(1e6);
  for (let n = 10; n < 50; n++) await system.reply("help!", { from: `+2526123450${n}` });
  const { id: messagingProfileId } = (await acme.post("/messaging-profiles", { name: "US" })).body;
  const [number] = (await acme.get("/phone-numbers")).body.numbers;
  await acme.request("PATCH", `/phone-numbers/${number.id}`, { messagingProfileId });
  await system.reply("help!", { from: "+252619999999" });
  await system.drain();
  expect(twilio.calls).toHaveLength(30);
});

test("a late answer to START does not follow a STOP", async () => {
  const { system, main, acme } = await startWithAccount({ Fake: FakeWhatsApp });
  await acme.set({ paused: true });
  for (const typed of ["STOP", "START", "STOP"]) await system.reply(typed);
  await acme.set({ paused: false });
  await system.pass(MINUTE);
  expect(main.bodies).toEqual(Array(2).fill(expect.stringContaining("You are unsubscribed")));
});

test("a removed number that joins another account's pool is that account's alone", async () => {
  const { system, acme } = await startWithAccount();
  const pool = `MG${"0".repeat(32)}`;
  const globex = await system.account({ name: "globex", sender: pool });
  await system.command("sender", "remove", "acme", TEXT.from);
  await system.reply("See you then", { fields: { MessagingServiceSid: pool } });
  expect([await acme.count(), await globex.count()]).toEqual([0, 1]);
});
