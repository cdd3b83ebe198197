import { spawnSync } from "node:child_process";
import { once } from "node:events";
import tls from "node:tls";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { smtp } from "../../src/providers/smtp/index.ts";
import { serverOf } from "../../src/providers/smtp/settings.ts";
import { FakeSmtp, LOGIN } from "../fakes/smtp.ts";

const [ADA, BOB, EVE] = ["ada@example.org", "bob@example.org", "eve@example.org"];
const NO_SUCH_USER = "550 5.1.1 No such user";
const BOUNCED = { kind: "rejected", code: "smtp_550_5.1.1", bounced: true };
const HELD = { kind: "unavailable", code: "credentials_refused" };
const WITHIN_MS = 60_000;

const message = {
  attempt: { messageId: "msg_1", number: 1 },
  type: "email",
  from: "hello@example.com",
  fromName: "Example",
  to: [{ address: ADA, name: "Lovelace, Ada" }],
  cc: [{ address: BOB }],
  bcc: [{ address: EVE }],
  replyTo: [],
  recipients: [ADA, BOB, EVE],
  subject: "Your visit",
  body: "Hello",
};

async function startAdapter(traits = {}, changeSettings = (settings) => settings) {
  const fake = await Object.assign(new FakeSmtp(), traits).start();
  const adapter = smtp.create(changeSettings(fake.settings), {});
  onTestFinished(() => Promise.all([adapter.close(), fake.stop()]));
  const send = (changes, withinMs = WITHIN_MS) =>
    adapter.send({ ...message, ...changes }, performance.now() + withinMs);
  return { fake, adapter, send };
}

/** As on waking from a freeze: the deadline has passed, and no timer has fired. */
function passDeadline() {
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 2 * WITHIN_MS);
}

const closed = (socket) => new Promise((resolve) => socket.on("close", resolve));
const verbs = (fake) => fake.commands.map((line) => line.split(" ")[0]);

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe("the mail", () => {
  test("goes only to this call's recipients, with To and Cc whole and no trace of Bcc", async () => {
    const { fake, send } = await startAdapter();
    const replyTo = [{ address: "desk@example.com" }];
    const content = { body: "Grüße,\nAda", html: "<p>你好</p>" };
    const outcome = await send({ recipients: [BOB, EVE], replyTo, ...content });

    expect(outcome).toEqual({ kind: "accepted", providerRef: "Q0" });
    expect(fake.calls[0]).toMatchObject({
      from: "hello@example.com",
      recipients: [BOB, EVE],
      text: content.body,
      html: content.html,
      headers: {
        from: "Example <hello@example.com>",
        to: `"Lovelace, Ada" <${ADA}>`,
        cc: BOB,
        "reply-to": "desk@example.com",
        subject: "Your visit",
      },
    });
    expect(fake.calls[0].data).not.toMatch(/^bcc|eve@/im);
  });

  test("has the same Message-ID on every attempt", async () => {
    const { fake, send } = await startAdapter();
    for (const number of [1, 2]) await send({ attempt: { messageId: "msg_7", number } });
    const ids = fake.calls.map((call) => call.headers["message-id"]);
    expect(ids).toEqual(["<msg_7@example.com>", "<msg_7@example.com>"]);
  });

  test.for(["\r\n", "\n", "\r"])("gains no header or command from %j in any text", async (eol) => {
    const { fake, send } = await startAdapter();
    const text = ["a", "X-Added: 1", "", ".", "RSET", "..", ".b"].join(eol);
    await send();
    await send({ subject: text, fromName: text, to: [{ address: ADA, name: text }], body: text });

    const [plain, hostile] = fake.calls;
    expect(Object.keys(hostile.headers)).toEqual(Object.keys(plain.headers));
    expect(hostile.text).toBe(text.replaceAll(eol, "\n"));
    expect(verbs(fake)).not.toContain("RSET");
  });

  test("is not sent to an address that holds a line break", async () => {
    const { fake, send } = await startAdapter();
    const outcome = await send({ recipients: [`${ADA}>\r\nRCPT TO:<${EVE}`] });
    expect(outcome).toEqual({ kind: "rejected", code: "invalid_address" });
    expect(verbs(fake)).not.toContain("RCPT");
  });

  test("never takes its content from a file or a URL", async () => {
    const { fake, send } = await startAdapter();
    for (const html of [
      { path: import.meta.filename },
      { href: `http://127.0.0.1:${fake.port}` },
    ]) {
      expect(await send({ html })).toEqual({ kind: "rejected", code: "invalid_content" });
    }
    expect(fake.connections).toBe(0);
  });

  test("is rejected unsent when it is over the server's size", async () => {
    const { fake, send } = await startAdapter({ extensions: ["SIZE 100"] });
    expect(await send()).toEqual({ kind: "rejected", code: "too_large" });
    expect(verbs(fake)).not.toContain("MAIL");
  });
});

describe.for([
  ["with pipelining", ["PIPELINING"]],
  ["without pipelining", []],
])("%s", ([, extensions]) => {
  test.for(["EHLO", "AUTH", "MAIL", "RCPT", "DATA"])("a drop at %s sent nothing", async (verb) => {
    const intercepts = { [verb]: ({ hangUp }) => hangUp() };
    const { send } = await startAdapter({ extensions, intercepts });
    expect(await send()).toEqual({ kind: "unavailable", code: "connection_lost" });
  });

  test.for([
    ["EHLO", "AUTH"],
    ["AUTH", "MAIL"],
    ["DATA", "the mail"],
  ])("a deadline that passes unnoticed at %s stops %s", async ([verb]) => {
    const { fake, send } = await startAdapter({ extensions });
    let hungUp = Promise.resolve();
    fake.intercepts[verb] = ({ socket }) => {
      hungUp = closed(socket);
      passDeadline();
    };
    expect(await send()).toEqual({ kind: "unavailable", code: "timeout" });
    await hungUp;
    expect([verbs(fake).at(-1), fake.calls]).toEqual([verb, []]);
  });

  test.for([
    ["AUTH", "535 5.7.8 Wrong login", HELD],
    ["AUTH", "504 5.5.4 No such mechanism", HELD],
    ["AUTH", "454 4.7.0 Try later", { kind: "unavailable", code: "smtp_454_4.7.0" }],
    ["MAIL", "530 5.7.0 Log in first", HELD],
    ["MAIL", "421 Closing", { kind: "unavailable", code: "smtp_421" }],
    ["MAIL", "550 5.1.1 No such user", { kind: "rejected", code: "smtp_550_5.1.1" }],
    ["DATA", "451 4.3.0 Try later", { kind: "unavailable", code: "smtp_451_4.3.0" }],
    ["DATA", "550 5.4.5 Daily limit", { kind: "unavailable", code: "smtp_550_5.4.5" }],
    ["DATA", "554 No", { kind: "rejected", code: "smtp_554" }],
  ])("%s answered with %s blames no address", async ([verb, reply, outcome]) => {
    const intercepts = { [verb]: ({ answer }) => answer(reply) };
    const { send } = await startAdapter({ extensions, intercepts });
    expect(await send()).toEqual(outcome);
  });

  test.for([
    ["accept", "accepted"],
    ["reject", "rejected"],
    ["throttle", "unavailable"],
    ["hangUp", "unknown"],
  ])("refused addresses are reported when the rest meet %s", async ([behaviour, kind]) => {
    const refusals = new Map([
      [ADA, NO_SUCH_USER],
      [EVE, "452 4.2.2 Mailbox full"],
    ]);
    const { fake, send } = await startAdapter({ extensions, refusals });
    fake.next((call) => call[behaviour]());
    const outcome = await send();

    expect([outcome.kind, fake.calls[0].recipients]).toEqual([kind, [BOB]]);
    expect(Object.fromEntries(outcome.refused)).toEqual({
      [ADA]: BOUNCED,
      [EVE]: { kind: "unavailable", code: "smtp_452_4.2.2", recipientOnly: true },
    });
  });

  test.for([
    ["554 5.7.1 Relay access denied", { kind: "rejected", code: "smtp_550_5.1.1" }],
    ["450 Greylisted", { kind: "unavailable", code: "smtp_450", recipientOnly: true }],
    ["421 Closing", { kind: "unavailable", code: "smtp_421" }],
    ["530 5.7.0 Log in first", HELD],
  ])("a bounce and %s leave nobody, and each is reported", async ([reply, summary]) => {
    const refusals = new Map([
      [ADA, NO_SUCH_USER],
      [BOB, reply],
    ]);
    const { fake, send } = await startAdapter({ extensions, refusals });
    const { refused, ...outcome } = await send({ recipients: [ADA, BOB] });

    expect(outcome).toEqual(summary);
    expect([refused.size, refused.get(ADA), refused.get(BOB).bounced]).toEqual([
      2,
      BOUNCED,
      undefined,
    ]);
    expect(await send({ recipients: [EVE] })).toMatchObject({ kind: "accepted" });
    expect(fake.calls.map((call) => call.recipients)).toEqual([[EVE]]);
  });
});

test.for([
  ["550 5.1.1 <blocker@example.org>: User unknown in relay recipient table", true],
  ["550-5.1.1 That account\r\n550 5.1.1 does not exist", true],
  ["556 5.1.10 Null MX", true],
  ["550 No such user here", true],
  ["550 Mailbox unavailable", false],
  ["550 5.1.1 <hello@example.com>: Sender address rejected: User unknown", false],
  ["550-No such user\r\n550 Sender verify failed", false],
  ["550 5.1.1 Relaying is off", false],
  ["550 5.7.1 Unknown user", false],
  ["553 5.1.8 Domain not found", false],
  ["552 5.2.2 Mailbox full", false],
])("%j to RCPT is a bounce: %s", async ([reply, bounced]) => {
  const { send } = await startAdapter({ refusals: new Map([[ADA, reply]]) });
  const refusal = (await send()).refused.get(ADA);
  expect([refusal.kind, refusal.bounced ?? false]).toEqual(["rejected", bounced]);
  expect(refusal.code).toMatch(/^smtp_[\d._]+$/);
});

describe("before the dot", () => {
  test("a drop before the greeting sent nothing, and is not tried again", async () => {
    const { fake, send } = await startAdapter({ dropsBeforeGreeting: true });
    expect(await send()).toEqual({ kind: "unavailable", code: "connection_lost" });
    expect(fake.connections).toBe(1);
  });

  test("a 5xx greeting fails no message", async () => {
    const { send } = await startAdapter({ greeting: "554 Go away" });
    expect(await send()).toEqual({ kind: "unavailable", code: "smtp_554" });
  });

  test("silence sent nothing", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const intercepts = { DATA: () => vi.advanceTimersByTime(WITHIN_MS) };
    const { send } = await startAdapter({ intercepts });
    expect(await send()).toEqual({ kind: "unavailable", code: "timeout" });
  });

  test("a call that is already late opens no connection", async () => {
    const { fake, send } = await startAdapter();
    expect(await send({}, -1)).toEqual({ kind: "unavailable", code: "timeout" });
    expect(fake.connections).toBe(0);
  });

  test.for([
    ["the deadline passes", passDeadline, "timeout"],
    ["the server drops", (socket) => socket.destroy(), "connection_lost"],
    ["the server refuses", (socket) => socket.write("452 Disk full\r\n"), "smtp_452"],
  ])("the dot stays behind when %s during a long mail", async ([, interrupt, code]) => {
    const { fake, send } = await startAdapter();
    let hungUp = Promise.resolve();
    fake.intercepts.DATA = ({ socket }) => {
      hungUp = closed(socket);
      socket.once("data", () => interrupt(socket));
    };
    // More than the kernel's buffers take at once.
    const body = `${"x".repeat(70)}\r\n`.repeat(250_000);
    expect(await send({ body })).toEqual({ kind: "unavailable", code });
    await hungUp;
    expect(fake.calls).toEqual([]);
  });
});

describe("after the dot", () => {
  test.for([
    ["a close", (call) => call.socket.end(), "connection_lost"],
    ["a reset", (call) => call.socket.resetAndDestroy(), "connection_lost"],
    ["half a reply", (call) => call.socket.end("250-Ok\r\n"), "connection_lost"],
    ["a reply that is no verdict", (call) => call.answer("354 Go on"), "bad_reply"],
    ["silence", () => vi.advanceTimersByTime(WITHIN_MS), "timeout"],
  ])("%s is unknown", async ([, behaviour, code]) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { fake, send } = await startAdapter({ refusals: new Map([[ADA, NO_SUCH_USER]]) });
    fake.next(behaviour);
    expect(await send()).toEqual({ kind: "unknown", code, refused: new Map([[ADA, BOUNCED]]) });
    expect(fake.calls).toHaveLength(1);
  });

  test("closing the adapter is unknown, and later calls send nothing", async () => {
    const { fake, adapter, send } = await startAdapter();
    fake.next(() => adapter.close());
    expect([(await send()).kind, (await send()).kind]).toEqual(["unknown", "unavailable"]);
  });
});

describe("a connection", () => {
  test("carries mail after mail with one login, and is let go when idle", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { fake, send } = await startAdapter();
    for (const body of ["1", "2", "3"]) await send({ body });
    vi.advanceTimersByTime(1000);
    await closed(fake.calls[0].socket);

    expect([fake.bodies, fake.connections]).toEqual([["1", "2", "3"], 1]);
    expect(verbs(fake).filter((verb) => /AUTH|QUIT/.test(verb))).toEqual(["AUTH", "QUIT"]);
  });

  test("that has gone stale sent nothing", async () => {
    const { fake, send } = await startAdapter();
    await send();
    fake.intercepts.MAIL = ({ hangUp }) => hangUp();
    expect(await send()).toEqual({ kind: "unavailable", code: "connection_lost" });
  });

  test("that the server has closed is not used again", async () => {
    const { fake, send } = await startAdapter();
    await send();
    await once(fake.calls[0].socket.end("421 Idle\r\n"), "close");
    expect([(await send()).kind, fake.connections]).toEqual(["accepted", 2]);
  });
});

const { stdout: pem, status } = spawnSync("openssl", [
  ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1".split(" "),
  ..."-subj /CN=fake -addext subjectAltName=IP:127.0.0.1".split(" "),
]);
const requiringTls = (settings) => ({ ...settings, url: `${settings.url}?tls=required` });

describe.skipIf(status !== 0).for([
  ["STARTTLS", false],
  ["implicit TLS", true],
])("over %s", ([, implicit]) => {
  const start = () => startAdapter({ tls: { key: pem, cert: pem, implicit } }, requiringTls);

  test("a certificate that nobody vouches for gets no password", async () => {
    const { fake, send } = await start();
    expect(await send()).toEqual({ kind: "unavailable", code: "DEPTH_ZERO_SELF_SIGNED_CERT" });
    expect(verbs(fake)).not.toContain("AUTH");
  });

  test("the dot and the deadline are watched just the same", async () => {
    const { connect } = tls;
    vi.spyOn(tls, "connect").mockImplementation((to, done) => connect({ ...to, ca: pem }, done));
    const { fake, send } = await start();
    const kinds = [(await send()).kind];
    fake.next((call) => call.hangUp());
    kinds.push((await send()).kind);
    fake.intercepts.DATA = passDeadline;
    kinds.push((await send()).kind);

    expect(kinds).toEqual(["accepted", "unknown", "unavailable"]);
    expect(fake.calls.map((call) => call.secure)).toEqual([true, true]);
  });
});

describe("settings", () => {
  test("a server that lacks required TLS gets no password", async () => {
    const { fake, send } = await startAdapter({}, requiringTls);
    expect(await send()).toMatchObject({ kind: "unavailable" });
    expect(verbs(fake)).toEqual(["EHLO", "STARTTLS"]);
  });

  test("a bare loopback URL works, even if the server offers STARTTLS", async () => {
    const { send } = await startAdapter({ login: undefined, extensions: ["STARTTLS"] });
    expect(await send()).toMatchObject({ kind: "accepted" });
  });

  test("the login may be in the URL", async () => {
    const login = [LOGIN.user, LOGIN.password].map(encodeURIComponent).join(":");
    const { send } = await startAdapter({}, ({ url }) => ({
      url: url.replace("//", `//${login}@`),
    }));
    expect(await send()).toMatchObject({ kind: "accepted" });
  });

  test.for([
    ["smtps://mail.example.com", "implicit", 465],
    ["smtp://mail.example.com:25", "if-offered", 25],
    ["smtp://mail.example.com?tls=required", "required", 587],
    ["smtp://u:p@mail.example.com", "required", 587],
    ["smtp://u:p@10.0.0.1", "required", 587],
    ["smtp://u:p@127.0.0.1.example.com", "required", 587],
    ["smtp://u:p@127.0.0.1:2525", "never", 2525],
    ["smtp://u:p@[::1]", "never", 587],
    ["smtp://u:p@LocalHost/", "never", 587],
  ])("%s means TLS is %s, on port %i", ([url, tls, port]) => {
    expect(serverOf({ url })).toMatchObject({ tls, port });
  });

  test.for([
    [{ url: "smtp://" }, "url"],
    [{ url: "smtp://u:12/secret@host" }, "url"],
    [{ url: "smtp://u:secret%@host" }, "url"],
    [{ url: "smtp://host?ignoreTLS=true" }, "url"],
    [{ url: "smtp://u@host" }, "password"],
    [{ url: "smtp://host", password: "secret" }, "user"],
    [{ url: "smtp://u:secret@host", password: "secret" }, "password"],
  ])("%j is refused for its %s, without showing the secret", ([settings, setting]) => {
    const message = expect.not.stringContaining("secret");
    expect(() => serverOf(settings)).toThrow(expect.objectContaining({ setting, message }));
  });
});
