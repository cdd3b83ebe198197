import { expect, test } from "vitest";
import { FakeSmtp } from "../fakes/smtp.ts";
import { SENDER } from "../support/client.ts";
import { HOUR, MINUTE, paidFor } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

async function startWithUnknown(content) {
  const { system, twilio, acme } = await startWithAccount();
  const strand = async (behaviour) => {
    twilio.next(behaviour);
    const id = await acme.accept(content);
    await system.drain();
    return id;
  };
  const unknown = async (...args) => {
    const { status, stdout } = await system.command("unknown", ...args, "--json");
    return { status, ...JSON.parse(stdout) };
  };
  return { system, twilio, acme, strand, unknown, id: await strand((call) => call.hangUp()) };
}

test.for([
  ["sent", "SENT", 1, 1],
  ["failed", "FAILED", 1, 0],
  ["resend", "SENT", 2, 1],
])("the verdict %s ends in %s, and is on record", async ([verdict, status, calls, paid]) => {
  const { system, twilio, acme, id, unknown } = await startWithUnknown();
  const receiver = await subscribe(acme);
  const decide = () => unknown("resolve", verdict, id, "--by", "on-call", "--note", "checked");
  expect(await decide()).toMatchObject({ status: 0, resolved: [id] });
  await system.drain();
  expect(await decide()).toMatchObject({ status: 1, skipped: [{ obstacle: "not_unknown" }] });
  await system.pass(HOUR);

  expect(await acme.statusOf(id)).toBe(status);
  expect(twilio.calls).toHaveLength(calls);
  expect(receiver.types).toEqual([`message.${status.toLowerCase()}`]);
  expect(await acme.funds()).toEqual(paidFor(paid));
  expect(await system.database.sql("select kind, decided_by, note from rulings")).toEqual([
    { kind: verdict, decided_by: "on-call", note: "checked" },
  ]);
});

test("a filter picks unknowns, a dry run changes none, and no filter is refused", async () => {
  const { system, acme, id, strand, unknown } = await startWithUnknown();
  const other = await strand((call) => call.refuse(503, 20503));
  const listed = async (...filter) =>
    (await unknown("list", ...filter)).unknowns.map(({ messageId }) => messageId);
  expect(await listed("--account", "acme", "--since", "2020-01-01")).toEqual([id, other]);
  expect(await listed("--provider", "spare")).toEqual([]);

  const filter = ["--provider", "main", "--code", "http_503"];
  expect((await unknown("resolve", "failed", ...filter, "--dry-run")).resolved).toEqual([other]);
  expect((await system.command("unknown", "resolve", "failed")).stderr).toContain("Say which");
  expect(await acme.count("status=UNKNOWN")).toBe(2);

  await unknown("resolve", "failed", ...filter);
  expect(await listed()).toEqual([id]);
});

test("a receipt that comes before a resend is claimed stops it", async () => {
  const { system, twilio, acme, id, unknown } = await startWithUnknown();
  await acme.set({ paused: true });
  await unknown("resolve", "resend", id);
  expect(await acme.statusOf(id)).toBe("QUEUED");
  await system.callBack(twilio.receipt(twilio.calls[0], "delivered"));
  await acme.set({ paused: false });
  await system.pass(HOUR);

  expect(await acme.statusOf(id)).toBe("DELIVERED");
  expect(twilio.calls).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a receipt overrides an operator's failed, and the charge returns", async () => {
  const { system, twilio, acme, id, unknown } = await startWithUnknown();
  await unknown("resolve", "failed", "--all");
  await system.callBack(twilio.receipt(twilio.calls[0], "delivered"));

  expect(await acme.message(id)).toMatchObject({ status: "DELIVERED", errorCode: null });
  expect(await acme.funds()).toEqual(paidFor(1));
});

test.for([
  ["is rejected", (call) => call.reject()],
  ["loses its answer too", (call) => call.hangUp()],
])("a resend that %s leaves the message unknown, charged once", async ([, behaviour]) => {
  const { system, twilio, acme, id, unknown } = await startWithUnknown();
  twilio.next(behaviour);
  await unknown("resolve", "resend", id, "--by", "on-call");
  await system.pass(10 * MINUTE);

  expect(twilio.calls).toHaveLength(2);
  expect((await unknown("list")).unknowns).toMatchObject([
    { messageId: id, decisions: [{ verdict: "resend", by: "on-call" }] },
  ]);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("a resend does not go to someone who has opted out since", async () => {
  const { system, twilio, acme, id, unknown } = await startWithUnknown();
  await system.reply("STOP", { fields: { OptOutType: "STOP" } });
  await unknown("resolve", "resend", id);
  await system.drain();

  expect(twilio.calls).toHaveLength(1);
  expect(await acme.statusOf(id)).toBe("UNKNOWN");
});

test("a message past the lifetime that its caller set is not resent", async () => {
  const { system, id, unknown } = await startWithUnknown({ ttlSeconds: 60 });
  await system.database.sql("update messages set expires_at_ms = expires_at_ms - 60000");

  expect(await unknown("resolve", "resend", id)).toMatchObject({
    status: 1,
    skipped: [{ messageId: id, obstacle: "past_its_lifetime" }],
  });
});

test("a resend goes to the sender's present providers", async () => {
  const { system, id, unknown } = await startWithUnknown();
  system.writeConfig();
  await system.command("sender", "add", "acme", SENDER, "--provider", "spare");
  await unknown("resolve", "resend", id);
  await system.drain();
  expect([system.main.calls.length, system.spare.calls.length]).toEqual([1, 1]);
});

test("a resend that is still queued can be cancelled", async () => {
  const { acme, id, unknown } = await startWithUnknown();
  await acme.set({ paused: true });
  await unknown("resolve", "resend", id);
  const answer = await acme.post(`/messaging/sends/${id}/cancel`);
  expect(answer).toMatchObject({ status: 200, body: { status: "UNKNOWN" } });
});

test("one address's unknown can be decided while another address still waits", async () => {
  const { system, main, acme } = await startWithAccount({ Fake: FakeSmtp });
  main.refusals.set("bob@example.org", "452 4.2.2 Mailbox full");
  main.next((call) => call.hangUp());
  const id = await acme.acceptEmail({ to: ["ada@example.org", "bob@example.org"] });
  await system.drain();
  await acme.set({ paused: true });
  await system.drain();

  expect((await system.command("unknown", "list")).stdout).toMatch(/ ada@example.org /);
  expect((await system.command("unknown", "resolve", "sent", id)).status).toBe(0);
  expect((await acme.message(id)).recipients).toMatchObject([
    { status: "SENT" },
    { status: "QUEUED" },
  ]);
});
