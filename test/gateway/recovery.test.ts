import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { audit } from "../../src/audit/audit.ts";
import { Config } from "../../src/cli/config.ts";
import { startGateway } from "../../src/cli/gateway.ts";
import { openDatabase } from "../../src/db/database.ts";
import { backUp, restore } from "../../src/operations/copies.ts";
import { createLogger } from "../../src/support/log.ts";
import { adminOf } from "../support/admin.ts";
import { postCallback } from "../support/callbacks.ts";
import { Client } from "../support/client.ts";
import { DAY, HOUR, inParallel, MINUTE, tally } from "../support/helpers.ts";
import { BY_SMS, BY_WHATSAPP, InboxClient, startInbox } from "../support/inbox.ts";
import { sendonce } from "../support/processes.ts";
import { scratchDatabase } from "../support/scratch-database.ts";
import { onPostgres, PUBLIC_URL, startWithAccount } from "../support/system.ts";

async function emptyDatabase(postgresUrl = inject("postgresUrl")) {
  const database = await scratchDatabase(postgresUrl);
  onTestFinished(database.remove);
  return database;
}

/** A node on another database, with the system's providers and clock. */
async function serveFrom(location, system, { credential }) {
  const { clock } = system.db;
  const log = createLogger("silent", process.stderr);
  const config = new Config(system.config, {});
  const node = await startGateway({
    database: location,
    config,
    host: "127.0.0.1",
    port: 0,
    publicUrl: PUBLIC_URL,
    log,
    clock,
  });
  const db = await openDatabase(location, { create: false, clock });
  onTestFinished(async () => {
    await node.stop();
    const { checks } = await audit(db).finally(() => db.close());
    expect(checks.filter((check) => check.violations)).toEqual([]);
  });
  const nodes = [node];
  return {
    node,
    admin: await adminOf({ db, nodes }),
    acme: new Client(credential, nodes),
    api: new InboxClient(credential.secretAccessKey, nodes),
  };
}

test("after a backup under load, more sends and a restore, the provider sees nothing twice", async () => {
  const { system, acme, twilio } = await startWithAccount({ main: { concurrency: 4 } });
  const send = (client, n) => client.send({ body: `text ${n}` }, { key: `key-${n}` });
  twilio.always((call) => {
    call.take();
    setTimeout(call.confirm, 20);
  });
  const sendAt = new Date(Date.now() + 7 * DAY).toISOString();
  await acme.accept({ body: "Next week.", sendAt });
  const cancelled = await acme.accept({ sendAt });
  const early = await inParallel(400, (n) => send(acme, n));
  const file = join(system.database.folder, "backup.db");
  await Promise.all([backUp(system.db, file), inParallel(200, (n) => send(acme, 400 + n))]);
  twilio.always((call) => call.accept());
  await inParallel(100, (n) => send(acme, 600 + n));
  await system.drain();
  await system.stop();
  expect(twilio.calls).toHaveLength(700);

  const { location, folder } = await emptyDatabase();
  const run = (...args) => sendonce([...args, "--database", location], { cwd: folder });
  expect((await run("restore", file)).stdout).toContain("SENDING IS HELD");
  expect((await run("restore", file)).stderr).toContain("nothing is ever overwritten");
  const restored = await serveFrom(location, system, acme);
  await restored.node.drain();
  expect(await send(restored.acme, 700)).toMatchObject({
    status: 503,
    body: { code: "awaiting_recovery" },
  });
  expect((await restored.acme.post(`/messaging/sends/${cancelled}/cancel`)).status).toBe(200);
  const { unknowns } = await restored.admin.do("unknown list", { code: "restored" });
  // The backup must have caught a queue, or this test shows nothing.
  expect(unknowns.length).toBeGreaterThan(8);
  expect(await restored.acme.count("status=QUEUED")).toBe(1);

  const { messageId } = unknowns.at(-1);
  const call = twilio.calls.find(({ form }) => form.get("StatusCallback").includes(messageId));
  await postCallback(restored.node, "main", twilio.receipt(call, "delivered"));
  expect(await restored.acme.statusOf(messageId)).toBe("DELIVERED");

  expect((await run("recovery", "acknowledge")).stdout).toContain("resumed");
  const retries = await inParallel(400, (n) => send(restored.acme, n));
  expect(retries.map(({ text }) => text)).toEqual(early.map(({ text }) => text));
  expect((await send(restored.acme, 700)).status).toBe(202);
  await restored.node.drain();
  system.advance(7 * DAY);
  await restored.node.drain();
  expect(tally(Object.values(tally(twilio.bodies)))).toEqual({ 1: 702 });
});

test("armed escalations and fallbacks become unknown, even one that a resend brought forward", async () => {
  const { system, acme, api, twilio, whatsapp, nudge } = await startInbox();
  const escalating = (minutes) => ({ escalate_if_unread_after_minutes: minutes });
  const withFallback = { ...BY_WHATSAPP, sms_if_whatsapp_fails: true };
  const pushes = [
    await nudge({ ...BY_SMS, ...escalating(30) }),
    await nudge({ ...withFallback, ...escalating(30) }),
    await nudge(withFallback),
  ];
  pushes.push(await api.push({ ...BY_SMS, ...escalating(600) }));
  await system.pass(MINUTE);
  const file = join(system.database.folder, "backup.db");
  await backUp(system.db, file);
  await api.do(`/messages/${pushes[3].id}/sms`);
  for (const _ of [1, 2]) await system.pass(HOUR);
  await system.stop();
  const calls = () => [twilio.calls.length, whatsapp.calls.length];
  expect(calls()).toEqual([4, 2]);

  const { location } = await emptyDatabase();
  await (await restore(file, location, system.db.clock)).db.close();
  const restored = await serveFrom(location, system, acme);
  expect((await restored.admin.do("unknown list")).unknowns.map(({ type }) => type).sort()).toEqual(
    ["sms", "sms", "sms", "sms", "whatsapp"],
  );
  await restored.admin.do("recovery acknowledge");
  await restored.node.drain();
  for (const { id } of pushes)
    expect((await restored.api.post(`/messages/${id}/sms`)).body.error_code).toBe(
      "sms.may_have_sent",
    );
  expect(calls()).toEqual([4, 2]);
  system.advance(10 * HOUR);
  await restored.node.drain();
  expect(calls()).toEqual([4, 2]);
});

test("a backup that is served as it is holds sending too, and keeps a decision made during the hold", async () => {
  const { system, acme, twilio } = await startWithAccount();
  await acme.set({ paused: true });
  const [resent, other] = [await acme.accept(), await acme.accept()];
  const file = join(system.database.folder, "downloaded.db");
  writeFileSync(
    file,
    Buffer.from(await (await (await adminOf(system)).fetch("/admin/backup", "POST")).arrayBuffer()),
  );

  const { node, admin, acme: client } = await serveFrom(file, system, acme);
  await admin.do("account resume", { account: "acme" });
  await node.drain();
  expect(await admin.do("recovery show")).toMatchObject({
    held: true,
    cause: "restored",
    backedUpAt: expect.any(String),
  });
  await admin.do("unknown resolve", { verdict: "resend", ids: [resent] });
  await node.drain();
  expect(twilio.calls).toEqual([]);
  await admin.do("recovery acknowledge");
  await node.drain();
  expect([
    await client.statusOf(resent),
    await client.statusOf(other),
    twilio.calls.length,
  ]).toEqual(["SENT", "UNKNOWN", 1]);
});

test("a copy to the other engine keeps keys, opt-outs, money and the queue, and its source sends no more", async () => {
  const { system, acme, twilio } = await startWithAccount({ plan: "starter" });
  const first = await acme.send({}, { key: "k" });
  await system.drain();
  await system.reply("STOP", { from: "+15557650000" });
  await acme.accept({ body: "Later.", sendAt: new Date(Date.now() + HOUR).toISOString() });
  await system.drain();

  // Under PostgreSQL the trip is there and back, so that both directions are run.
  const stops = onPostgres
    ? [await emptyDatabase(null), await emptyDatabase()]
    : [await emptyDatabase()];
  let from = system.database;
  for (const to of stops) {
    const copied = await sendonce(["copy", "--database", from.location, "--to", to.location], {
      cwd: to.folder,
    });
    expect(copied).toMatchObject({ status: 0, stderr: "" });
    from = to;
  }
  const moved = await serveFrom(from.location, system, acme);
  expect(await moved.acme.send({}, { key: "k" })).toMatchObject({
    replayed: true,
    text: first.text,
  });
  expect((await moved.acme.send({ to: "+15557650000" })).body.code).toBe("recipient_opted_out");
  expect((await moved.admin.do("account create", { name: "next" })).name).toBe("next");
  expect((await acme.send()).status).toBe(503);
  expect((await system.command("recovery", "acknowledge")).stderr).toContain("has been copied");
  await moved.admin.do("account pause", { account: "acme" });
  await system.pass(HOUR);
  expect(twilio.bodies).not.toContain("Later.");
  await moved.admin.do("account resume", { account: "acme" });
  await moved.node.drain();
  expect(twilio.bodies.filter((body) => body === "Later.")).toHaveLength(1);
});

test.runIf(onPostgres)(
  "a new timeline holds sending, unless replication is declared synchronous",
  async () => {
    const { system, acme, twilio } = await startWithAccount();
    const admin = await adminOf(system);
    const failOver = () =>
      system.database.sql("update marks set value = 'earlier' where name = 'timeline'");
    const id = await acme.accept({ sendAt: new Date(Date.now() + MINUTE).toISOString() });
    await failOver();
    await system.pass(MINUTE);
    expect([(await acme.send()).status, twilio.calls]).toEqual([503, []]);
    expect((await admin.call("recovery replication", { synchronous: true })).status).toBe(400);
    expect(await admin.do("recovery acknowledge")).toMatchObject({ cause: "new_timeline" });
    expect(await acme.statusOf(id)).toBe("UNKNOWN");

    await admin.do("recovery replication", { synchronous: true });
    await failOver();
    expect((await acme.send()).status).toBe(202);
    // A table that came from a dump is held whatever was declared.
    await system.database.sql(
      "create table loaded (like marks including all); insert into loaded select * from marks; drop table marks; alter table loaded rename to marks",
    );
    expect((await admin.do("recovery show")).cause).toBe("restored");
  },
);
