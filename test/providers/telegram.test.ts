import Schema from "typebox/schema";
import { describe, expect, onTestFinished, test } from "vitest";
import { telegram } from "../../src/providers/telegram/index.ts";
import { BOT_TOKEN, FakeTelegram } from "../fakes/telegram.ts";

const chat = "4503599627370495";
const message = {
  attempt: { messageId: "msg_1", number: 1 },
  type: "telegram",
  from: "@sendonce_bot",
  to: chat,
  body: "Hello",
  mediaUrls: [],
};

async function startAdapter(settings = {}) {
  const fake = await new FakeTelegram().start();
  const adapter = telegram.create({ ...fake.settings, ...settings }, {});
  onTestFinished(() => fake.stop());
  const send = (changes) => adapter.send({ ...message, ...changes }, performance.now() + 60_000);
  return { fake, send, read: adapter.readCallback };
}

async function outcomeWhen(behaviour) {
  const { fake, send } = await startAdapter();
  fake.next(behaviour);
  return send();
}

describe("sending", () => {
  test.each([chat, "-1001234567890", "@news"])("markup goes to %s as plain text", async (to) => {
    const { fake, send } = await startAdapter();
    const body = '<b>Hi</b> [there](https://a.example) ", "parse_mode": "HTML';
    expect(await send({ to, body })).toEqual({ kind: "accepted", providerRef: "1" });
    expect(fake.accepted[0].json).toEqual({ chat_id: to, text: body });
  });

  test.each([
    [403, "Forbidden: bot was blocked by the user", "rejected", "21610"],
    [403, "Forbidden: bot was kicked from the group chat", "rejected", "30004"],
    [403, "Forbidden: user is deactivated", "rejected", "30005"],
    [400, "Bad Request: chat not found", "rejected", "30005"],
    [403, "Forbidden: bot can't initiate conversation with a user", "rejected", "telegram_403"],
    [400, "Bad Request: message is too long", "rejected", "telegram_400"],
    [401, "Unauthorized", "unavailable", "credentials_refused"],
    [404, "Not Found", "unavailable", "credentials_refused"],
    [400, "Logged out", "unavailable", "credentials_refused"],
    [409, "Conflict", "unknown", "http_409"],
    [429, "Too Many Requests", "unknown", "http_429"],
    [500, "Internal Server Error: restart", "unknown", "http_500"],
  ])("%i %j is %s, as %s", async (status, description, kind, code) => {
    expect(await outcomeWhen((call) => call.refuse(status, description))).toEqual({ kind, code });
  });

  test("a group that has a new id is refused, and the id stays out of the code", async () => {
    const parameters = { migrate_to_chat_id: -1001234567890 };
    const outcome = await outcomeWhen((call) => call.refuse(400, "Bad Request", parameters));
    expect(outcome).toEqual({ kind: "rejected", code: "telegram_chat_migrated" });
  });

  test.each([200, 400, 401, 429])("a %i without Telegram's body is unknown", async (status) => {
    const outcome = await outcomeWhen((call) => call.answer(status, { ok: status === 200 }));
    expect(outcome).toEqual({ kind: "unknown", code: `http_${status}` });
  });

  test("a 200 whose body is cut short is accepted without an id", async () => {
    const outcome = await outcomeWhen(({ response, hangUp }) => response.write("{", hangUp));
    expect(outcome).toEqual({ kind: "accepted" });
  });

  test("the token reaches no outcome, even when an answer repeats the URL", async () => {
    const { fake, send } = await startAdapter();
    fake.next(
      (call) => call.refuse(400, `Bad Request: ${call.request.url}`),
      (call) => call.answer(502, `No route for ${call.request.url}`),
      (call) => call.hangUp(),
    );
    const outcomes = [await send(), await send(), await send()];
    await fake.stop();
    outcomes.push(await send());

    const kinds = outcomes.map(({ kind }) => kind);
    expect(kinds).toEqual(["rejected", "unknown", "unknown", "unavailable"]);
    expect(JSON.stringify(outcomes)).not.toContain(BOT_TOKEN.split(":")[1]);
  });

  test("a token that would change the URL is refused at start-up", () => {
    const isValid = (botToken) => Schema.Check(telegram.settings, { botToken });
    const tokens = [BOT_TOKEN, `bot${BOT_TOKEN}`, `${BOT_TOKEN}/getMe?`, `${BOT_TOKEN}\n`];
    expect(tokens.map(isValid)).toEqual([true, false, false, false]);
  });
});

describe("throttling", () => {
  test("a wait of exactly five seconds may hide a send, so it is unknown", async () => {
    const outcome = await outcomeWhen((call) => call.throttle(5));
    expect(outcome).toEqual({ kind: "unknown", code: "http_429" });
  });

  test("one busy chat never holds up the others", async () => {
    const { fake, send } = await startAdapter();
    fake.always((call) => call.throttle(6));
    const wait = {
      kind: "unavailable",
      code: "throttled",
      retryAfterMs: 6000,
      recipientOnly: true,
    };
    for (let count = 0; count < 5; count++) expect(await send()).toEqual(wait);
  });

  test("three chats refused in a row hold the whole bot, until a message is accepted", async () => {
    const { fake, send } = await startAdapter();
    fake.always((call) => (call.recipients[0] === chat ? call.accept() : call.throttle(4)));
    const verdicts = [];
    for (const to of ["1", "2", "3", "4", "1", chat, "5"]) {
      verdicts.push((await send({ to })).recipientOnly);
    }
    expect(verdicts).toEqual([true, true, false, false, false, undefined, true]);
  });
});

describe("updates", () => {
  test("a private message is a reply from its chat", async () => {
    const { fake, read } = await startAdapter();
    const reply = fake.reply({ id: "a", from: chat, text: "Hi", fields: { date: 1767225600 } });
    expect(read(reply).inbound).toEqual([
      {
        providerRef: "1-1767225600",
        type: "telegram",
        from: chat,
        to: [],
        content: { body: "Hi" },
        sentAtMs: 1767225600_000,
      },
    ]);
  });

  test("a photo gives its caption and no link", async () => {
    const { fake, read } = await startAdapter();
    const photo = [{ file_id: "f" }];
    const contentOf = (fields) => read(fake.reply({ from: chat, fields })).inbound[0].content;
    expect(contentOf({ photo, caption: "Look" })).toEqual({ body: "Look" });
    expect(contentOf({ photo })).toEqual({ body: "" });
  });

  test.each([
    ["/start", "start"],
    ["/start invite-81", "start"],
    ["/STOP", "stop"],
    ["/help@sendonce_bot", "help"],
    ["/stopwatch", undefined],
    ["Do I type /stop", undefined],
  ])("%j has the intent %s", async (text, intent) => {
    const { fake, read } = await startAdapter();
    const { inbound } = read(fake.reply({ id: "a", from: chat, text }));
    expect(inbound).toMatchObject([{ content: { body: text }, intent }]);
  });

  test.each([
    ["kicked", "stop"],
    ["member", "start"],
  ])("the bot's becoming %s is a %s with no content", async (status, intent) => {
    const { fake, read } = await startAdapter();
    const { inbound } = read(fake.membership({ id: "a", from: chat, status }));
    expect(inbound).toMatchObject([{ from: chat, to: [], intent }]);
    expect(inbound[0]).not.toHaveProperty("content");
  });

  test("groups, edits and other updates are acknowledged and ignored", async () => {
    const { fake, read } = await startAdapter();
    const fields = { chat: { id: -100, type: "supergroup" } };
    const edit = { chat: { id: 1, type: "private" }, date: 1, text: "/stop" };
    const updates = [
      fake.reply({ id: "a", from: chat, text: "/stop", fields }),
      fake.membership({ id: "b", from: chat, status: "kicked", fields }),
      fake.membership({ id: "c", from: chat, status: "left" }),
      fake.update({ update_id: 9, edited_message: edit }),
    ];
    for (const update of updates) expect(read(update)).toEqual({ kind: "verified" });
  });

  test("the secret is checked before the body", async () => {
    const { fake, read } = await startAdapter();
    for (const body of [null, {}, { update_id: 1, message: { text: "Hi" } }]) {
      expect(read(fake.update(body)).kind).toBe("malformed");
      expect(read(fake.update(body, { forged: true })).kind).toBe("forged");
    }
  });

  test('a missing header does not match the secret "undefined"', async () => {
    const { fake, read } = await startAdapter({ webhookSecret: "undefined" });
    expect(read({ ...fake.update({ update_id: 1 }), headers: {} })).toEqual({ kind: "forged" });
  });

  test("with no secret, no update is read", async () => {
    expect((await startAdapter({ webhookSecret: undefined })).read).toBeUndefined();
  });
});
