import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { FakeSmtp } from "../fakes/smtp.ts";
import { DAY, HOUR, MINUTE, SECOND, times, until } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const THREE = ["ada@example.org", "bob@example.org", "cyd@example.org"];
const paidFor = (recipients) => ({ balance: 0 - 200 * recipients, reserved: 0 });
const statusesOf = async (client, id) =>
  (await client.message(id)).recipients.map(({ status }) => status);

const startSmtp = (options) => startWithAccount({ Fake: FakeSmtp, ...options });
const startResend = (options) =>
  startWithAccount({ Fake: FakeResend, sender: "hello@example.com", ...options });

test("names, copies and both bodies arrive, and blind copies stay blind", async () => {
  const { system, main, acme } = await startSmtp();
  const id = await acme.acceptEmail({
    from: "Acme <Hello@Example.com>",
    to: '"Lovelace, Ada" <ada@example.org>',
    cc: ["bob@example.org", "ADA@example.org"],
    bcc: "cyd@example.org",
    html: "<p>It has shipped.</p>",
  });
  await system.drain();

  const [mail] = main.accepted;
  expect(mail).toMatchObject({
    recipients: THREE,
    text: "It has shipped.",
    html: "<p>It has shipped.</p>",
    headers: { from: "Acme <hello@example.com>", cc: "bob@example.org", subject: "Your order" },
  });
  expect(mail.data).not.toContain("cyd@");
  expect((await acme.get("/messaging/messages?to=cyd@example.org")).body.messages).toMatchObject([
    { messageId: id, type: "EMAIL" },
  ]);
  expect(await acme.funds()).toEqual(paidFor(3));
});

test("a key replays for another spelling, and conflicts with another email or a text", async () => {
  const { acme } = await startSmtp();
  const first = await acme.email({}, { key: "k" });
  const retry = await acme.email({ to: [" Ada@Example.org "], cc: null }, { key: "k" });
  expect(retry).toMatchObject({ replayed: true, text: first.text });

  for (const other of [{ subject: "Other" }, { bcc: "bob@example.org" }, { html: "<p>" }]) {
    expect((await acme.email(other, { key: "k" })).status).toBe(409);
  }
  expect((await acme.send({}, { key: "k" })).status).toBe(409);
});

test("a bad email gets a 400 that names the field, so no text can add a header", async () => {
  const { acme } = await startSmtp();
  for (const [content, path] of [
    [{ subject: "Hi\r\nBcc: eve@example.org" }, "subject"],
    [{ from: "Acme\nBcc: eve@example.org <hello@example.com>" }, "from"],
    [{ to: "ada@example.org\r\nRCPT TO:<eve@example.org>" }, "to"],
    [{ to: "ada@example.org, bob at example.org" }, "to"],
    [{ to: "ada@example.org bob@example.org" }, "to"],
    [{ cc: ["bob@example.org", "bob@"] }, "cc[1]"],
    [{ to: [] }, "to"],
    [{ text: null }, "text"],
    [{ bcc: times(50, (n) => `reader${n}@example.org`) }, "to"],
  ]) {
    expect(await acme.email(content), JSON.stringify(content)).toMatchObject({
      status: 400,
      body: { details: [{ path }] },
    });
  }
  expect((await acme.email({ html: "x".repeat(1024 * 1024) })).status).toBe(413);
  expect(await acme.count()).toBe(0);
});

test("a server that keeps the mail and never sends its last 250 gets one copy", async () => {
  const { system, main, acme } = await startSmtp({ main: { timeoutMs: 1000 } });
  main.next((call) => call.take());
  const id = await acme.acceptEmail();
  await system.drain();
  await system.pass(HOUR);

  expect(await acme.statusOf(id)).toBe("UNKNOWN");
  expect(main.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a server that drops before its greeting gets spaced retries, then one copy", async () => {
  const { system, main, acme } = await startSmtp();
  main.dropsBeforeGreeting = true;
  const id = await acme.acceptEmail();
  await system.drain();
  for (let round = 0; round < 4; round++) await system.pass(MINUTE);
  const starts = await system.database.sql("select started_at_ms from attempts order by number");
  expect(starts.length).toBeGreaterThanOrEqual(5);
  for (const [index, { started_at_ms }] of starts.slice(1).entries()) {
    expect(started_at_ms - starts[index].started_at_ms).toBeGreaterThanOrEqual(SECOND);
  }

  main.dropsBeforeGreeting = false;
  await system.pass(10 * MINUTE);
  expect(await acme.statusOf(id)).toBe("SENT");
  expect(main.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("when the server refuses one of three recipients, two are sent and one fails", async () => {
  const { system, main, acme } = await startSmtp();
  main.refusals.set(THREE[1], "550 5.1.1 No such user");
  const id = await acme.acceptEmail({ to: THREE });
  await system.drain();
  await system.pass(HOUR);

  expect(await statusesOf(acme, id)).toEqual(["SENT", "FAILED", "SENT"]);
  expect(main.accepted).toMatchObject([{ recipients: [THREE[0], THREE[2]] }]);
  expect(await acme.funds()).toEqual(paidFor(2));
  expect((await acme.email({ to: THREE[1] })).body.code).toBe("recipient_opted_out");
});

test("a retry names only the recipient that was put off", async () => {
  const { system, main, acme } = await startSmtp();
  main.refusals.set(THREE[1], "450 4.2.0 Greylisted");
  const id = await acme.acceptEmail({ to: THREE });
  await system.drain();
  expect(await statusesOf(acme, id)).toEqual(["SENT", "QUEUED", "SENT"]);
  expect(await acme.funds()).toEqual({ balance: -400, reserved: 200 });

  main.refusals.clear();
  await system.pass(HOUR);
  expect(main.accepted.map((call) => call.recipients)).toEqual([[THREE[0], THREE[2]], [THREE[1]]]);
  expect(await acme.funds()).toEqual(paidFor(3));
});

test.for([
  ["undelivered", "email.bounced"],
  ["complained", "email.complained"],
])("one of three that is %s is the only one suppressed", async ([outcome, type]) => {
  const { system, main, acme } = await startResend();
  const receiver = await subscribe(acme, [type]);
  await acme.acceptEmail({ to: THREE });
  await system.drain();
  for (const _ of [1, 2]) {
    await system.callBack(main.receipt(main.calls[0], outcome, { recipient: THREE[1] }));
  }
  const next = await acme.acceptEmail({ to: THREE });
  await system.drain();

  expect(receiver.events).toMatchObject([{ data: { to: THREE[1] } }]);
  expect(main.accepted[1].recipients).toEqual([THREE[0], THREE[2]]);
  expect(await statusesOf(acme, next)).toEqual(["SENT", "SKIPPED", "SENT"]);
  expect(await acme.funds()).toEqual(paidFor(5));
});

/** Holds the provider's first call until `meanwhile` is done, then loses the answer. */
async function loseAnswer({ system, main, acme }, meanwhile = () => {}) {
  main.next(() => {});
  const id = await acme.acceptEmail();
  await until(() => main.calls.length === 1);
  await meanwhile();
  main.calls[0].hangUp();
  await system.drain();
  return id;
}

test("Resend's key is replayed with the same bytes, and may be the copy that goes", async () => {
  const { system, main, acme } = await startResend();
  const id = await loseAnswer({ system, main, acme });
  await system.pass(MINUTE);

  const [{ key, body }] = main.calls;
  expect(main.calls).toMatchObject(times(2, () => ({ key, body })));
  expect(main.accepted).toHaveLength(1);
  expect(await acme.statusOf(id)).toBe("SENT");
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a refusal of the replay leaves the message unknown", async () => {
  const { system, main, acme } = await startResend();
  main.always((call) => call.reject());
  const id = await loseAnswer({ system, main, acme });
  for (const _ of [1, 2]) await system.pass(HOUR);

  expect(main.calls).toHaveLength(2);
  expect(await acme.statusOf(id)).toBe("UNKNOWN");
  expect(await acme.funds()).toEqual(paidFor(1));
});

test.for([
  ["23 hours have passed", ({ advance }) => advance(DAY - HOUR)],
  [
    "the recipient is suppressed",
    ({ command }) => command("opt-out", "add", "acme", THREE[0], "--channel", "email"),
  ],
])("nothing is replayed once %s", async ([, meanwhile]) => {
  const { system, main, acme } = await startResend();
  const id = await loseAnswer({ system, main, acme }, () => meanwhile(system));
  await system.pass(MINUTE);

  expect(main.calls).toHaveLength(1);
  expect(await acme.statusOf(id)).toBe("UNKNOWN");
});

test("nothing is replayed under another API key, which may not know the first call", async () => {
  const { system, main, acme } = await startResend();
  const id = await loseAnswer({ system, main, acme }, () => acme.set({ paused: true }));
  system.config.providers.main.apiKey = "re_another_team";
  await system.restart();
  await acme.set({ paused: false });
  await system.pass(MINUTE);

  expect(main.calls).toHaveLength(1);
  expect(await acme.statusOf(id)).toBe("UNKNOWN");
});
