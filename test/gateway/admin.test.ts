import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { adminOf } from "../support/admin.ts";
import { RECIPIENT } from "../support/client.ts";
import { ADA, BY_SMS, PHONE, PUSH, startInbox } from "../support/inbox.ts";
import { startWithAccount } from "../support/system.ts";

const account = "acme";

test("every command has its admin route, but for those that start or replace a database", async () => {
  const { system } = await startWithAccount();
  const commands = createProgram().commands.flatMap((group) =>
    group.commands.length > 0
      ? group.commands.map((one) => `${group.name()}/${one.name()}`)
      : group.name(),
  );
  const routes = system.nodes[0].routes.map((route) => route.split(" ")[1]);
  expect(commands.filter((command) => !routes.includes(`/admin/${command}`))).toEqual([
    "serve",
    "send",
    "restore",
    "copy",
  ]);
});

test("the log says who did what, by command or token, and names no recipient or secret", async () => {
  const { system } = await startWithAccount();
  const admin = await adminOf(system, { name: "billing job" });
  const { secretAccessKey } = await admin.do("credential create", { account });
  await admin.do("opt-out add", { account, address: RECIPIENT });
  expect((await admin.call("account pause", { account: "nobody" })).status).toBe(404);
  await system.command("account", "topup", account, "5", "--key", "invoice-7");
  await admin.do("account show", { account });

  const { body, text } = await admin.call("log");
  const actor = `billing job (token ${admin.id})`;
  expect(body.entries).toMatchObject([
    {
      action: "account topup",
      actor: expect.stringContaining("(command)"),
      input: { account, amountMicros: 5_000_000, key: "invoice-7" },
      outcome: "done",
    },
    { action: "account pause", actor, outcome: "refused" },
    { action: "opt-out add", actor, outcome: "done" },
    { action: "credential create", actor, outcome: "done" },
  ]);
  for (const secret of [RECIPIENT, secretAccessKey]) expect(text).not.toContain(secret);
  expect((await admin.do("log", { before: body.entries[2].id })).entries).toHaveLength(1);

  await admin.do("token revoke", { id: admin.id });
  expect((await admin.call("log")).status).toBe(401);
});

test("bad input to the admin API is named, and changes nothing", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const before = await admin.do("account show", { account });
  for (const [action, input, words] of [
    ["account set", { account, requireKey: true }, "requireKey is not a field"],
    ["account set", { account, paid: true, terms: { burst: -1 } }, "burst must be"],
    ["account set", { account }, "Nothing to change"],
    ["account topup", { account, amountMicros: 1.5, key: "k" }, "amountMicros must be"],
    ["account topup", { account, amountMicros: 0, key: "k" }, "above zero"],
    ["account show", { account: "a\0" }, "NUL"],
    ["credential create", { account, permissions: ["everything"] }, "not a permission"],
    ["sender add", { account, address: "Acme", providers: ["mian"] }, "No provider"],
    ["inbox set", { account, businessName: "a\nb" }, "one line"],
    ["unknown resolve", { verdict: "resend" }, "Say which"],
    ["recipient erase", { account, address: "5557654321" }, "country code"],
  ]) {
    expect(await admin.call(action, input)).toMatchObject({
      status: 400,
      text: expect.stringContaining(words),
    });
  }
  expect(await admin.do("account show", { account })).toEqual(before);
  expect((await acme.send()).status).toBe(202);
});

test("a recipient is exported and erased across both APIs, by address or by number", async () => {
  const { system, acme, twilio, nudge } = await startInbox();
  const admin = await adminOf(system);
  await nudge(BY_SMS);
  await acme.accept({ to: PHONE, body: "For Ada." });
  await acme.accept({ body: "For someone the inbox never knew." });
  await acme.acceptEmail({ to: "bo@example.org", bcc: ADA });
  await acme.post("/twofa/verifications", { channel: "SMS", to: PHONE });
  await system.drain();
  await system.reply("STOP", { from: PHONE });
  await system.drain();

  const exported = await admin.do("recipient export", { account, address: "+372 5555 0134" });
  expect(exported).toEqual(await admin.do("recipient export", { account, address: ADA }));
  expect(exported).toMatchObject({
    updates: [{ body: PUSH.body }],
    optOuts: [{ reason: "stop" }],
    verifications: [{ to: PHONE }],
    consent: { phone: PHONE },
  });
  expect(exported.messages.map(({ purpose }) => purpose).slice(0, 6)).toEqual([
    "nudge",
    "nudge",
    "send",
    "send",
    "verify",
    "inbound",
  ]);
  const code = /\d{6}/.exec(twilio.bodies.find((text) => text.includes("code")))[0];
  expect(JSON.stringify(exported)).not.toMatch(
    new RegExp(`bo@example|never knew|/inbox/|\\b${code}\\b`),
  );

  const { stdout } = await system.command("recipient", "erase", account, RECIPIENT);
  expect(stdout).toContain("Messages erased: 1.");
  expect(await admin.do("recipient erase", { account, address: PHONE })).toMatchObject({
    updates: 1,
    stopsKept: 1,
  });
  for (const address of [ADA, PHONE, RECIPIENT]) {
    expect(await admin.do("recipient export", { account, address })).toMatchObject({
      updates: [],
      messages: [],
      verifications: [],
    });
  }
  expect((await acme.send({ to: PHONE })).body.code).toBe("recipient_opted_out");
});

test("an opt-out list is imported as people save it, and a line that is no address is reported", async () => {
  const { system, acme } = await startWithAccount();
  const admin = await adminOf(system);
  const run = (csv, more) => admin.call("opt-out import", { account, csv, ...more });
  expect((await run(`${RECIPIENT}\n+37255550134\n`)).body).toMatchObject({
    added: 2,
    already: 0,
    rejected: [],
  });
  for (const csv of [
    "\ufeffPhone\r\n+1 (555) 765-4321\r\n\r\n\u202a+372 5555 0134\u202c",
    "Opt-outs as of 2027-01-04\n\nName;NUMBER;Since\nPat;'+15557654321;2026-01-02\n;;\nKai;0037255550134;2026-03-04\n",
    'Name\tPhone\r"Lee, Pat"\t+15557654321\rKai\t+37255550134\rKai\t+37255550134',
  ]) {
    expect((await run(csv)).body).toEqual({ channel: "sms", added: 0, already: 2, rejected: [] });
  }
  expect((await acme.send()).body.code).toBe("recipient_opted_out");

  const commasInNames = "name;phone\nDoe, John;+14155550115\nRoe, Jane;+14155550116";
  expect((await run(commasInNames, { column: "phone" })).body).toMatchObject({
    added: 2,
    rejected: [],
  });
  expect((await run(commasInNames, { column: "name" })).body.message).toContain("--column");
  for (const hiding of [
    'Ann,+14155550117,"said stop\nBo,+14155550118,x\nCy,+14155550119,"ok"\nDi,+14155550120',
    "+14155550126,4155550127",
  ]) {
    expect((await run(hiding)).body.rejected).toHaveLength(1);
  }

  const twoColumns = "from,to\n+14155550100,+37255550199\n";
  expect((await run(twoColumns)).body.message).toContain("Columns 1 and 2");
  expect((await run(twoColumns, { column: "To" })).body.added).toBe(1);
  expect((await run("ada@example.org")).body.message).toContain("Check --channel");
  expect((await run("ada@example.org", { channel: "email" })).body.added).toBe(1);

  writeFileSync(
    join(system.database.folder, "list.csv"),
    "phone\n4.479E+11\n+37255550100\n5557654321\n",
  );
  expect(await system.command("opt-out", "import", account, "list.csv")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /Line 2: "4.479E\+11".*\nLine 4: .*\n1 now blocked on sms, 0 already, 2 rejected/,
    ),
  });
});
