import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Client, SENDER } from "../support/client.ts";
import { deploy } from "../support/deployment.ts";
import { tally, times } from "../support/helpers.ts";
import { onPostgres } from "../support/system.ts";

const failure = (words) => ({ status: 1, stdout: "", stderr: expect.stringContaining(words) });

test("what the commands change, a running server obeys at once", async () => {
  const { json, serve } = await deploy();
  const nodes = [await serve()];
  const created = await json("account", "create", "acme", "--plan", "scale");
  const acme = new Client(created, nodes);
  const statusOfSend = async (client = acme) => (await client.send()).status;
  expect(created).toMatchObject({ id: expect.stringMatching(/^org_/), plan: "scale" });
  expect(await statusOfSend()).toBe(422);

  await json(
    "sender",
    "add",
    "acme",
    "+1 (415) 555-0100",
    "--channel",
    "sms",
    "--provider",
    "main",
  );
  expect(await statusOfSend()).toBe(402);
  await json("account", "topup", "acme", "$1.50", "--key", "invoice-1");
  expect(await statusOfSend()).toBe(202);
  await json("account", "set", "acme", "smsSegments=1");
  expect(await statusOfSend()).toBe(429);
  await json("account", "set", "acme", "sms-segments=plan", "requestsPerSecond=none");

  const second = new Client(await json("credential", "create", "acme"), nodes);
  await json("credential", "revoke", created.accessKeyId);
  expect([await statusOfSend(), await statusOfSend(second)]).toEqual([401, 202]);
  expect((await acme.get("/messaging/messages")).status).toBe(401);
  expect(await json("account", "show", created.id)).toMatchObject({
    availableMicros: 1_491_000,
    terms: { requestsPerSecond: null, smsSegments: 10_000_000 },
    senders: [{ address: SENDER, channel: "sms", providers: ["main"] }],
    credentials: [{ accessKeyId: second.credential.accessKeyId }],
  });
  await json("sender", "remove", "acme", SENDER);
  expect(await statusOfSend(second)).toBe(422);
});

test("a top-up counts once for its key, even when run many times at once", async () => {
  const { json, run } = await deploy();
  await json("account", "create", "acme", "--plan", "starter");
  const topUp = (dollars, key) => ["account", "topup", "acme", dollars, "--key", key];
  const results = await Promise.all(times(4, () => json(...topUp("0.07", "a"))));

  expect(tally(results.map((result) => result.replayed))).toEqual({ false: 1, true: 3 });
  expect(await run(topUp("8", "a"))).toMatchObject(failure("different amount"));
  expect(await run(topUp("475", "b"))).toMatchObject(failure("at most $500.00"));
  expect(await run(topUp("1,000", "b"))).toMatchObject(failure("no commas"));
  expect(await run(topUp("1", " "))).toMatchObject(failure("key is empty"));
  expect(await json("account", "show", "acme")).toMatchObject({
    balanceMicros: 25_070_000,
    reservedMicros: 0,
  });
  expect((await run(["account", "show", "acme"])).stdout).toMatch(/Balance +\$25\.07\n/);
});

test.skipIf(onPostgres)("a mistake gets a message that names it, and exit status 1", async () => {
  const deployment = await deploy();
  await deployment.client([]);
  await deployment.json("account", "create", "globex");

  for (const [command, words] of [
    ["account create acme", "already exists"],
    ["account create initech --plan gold", "self-hosted, starter, scale, volume"],
    ["account show nobody", 'No account is named "nobody"'],
    ["account set acme", "Nothing to change"],
    ["account set acme requestsPerSecond=0", "whole number from 1"],
    ["account topup acme 5", "--key"],
    ["credential revoke ak_none", "No credential"],
    [`sender add globex ${SENDER} --provider main`, "another account"],
    ["sender add acme 4155550111 --provider main", "international number"],
    ["sender add acme Acme --provider mian", "These exist: main, sandbox"],
    ["sender add acme Acme --provider main --provider sandbox", "cannot be a backup"],
    ["sender add acme Acme --provider main --provider main", "named twice"],
    ["sender add acme +15551234567 --provider main", "shared sandbox address"],
    ["sender add acme a@example.com --channel email --provider main", "sends only sms"],
    ["sender remove acme Acme", "no sms sender"],
  ]) {
    // Only `serve` needs the providers' secrets.
    const result = await deployment.run(command.split(" "), { TWILIO_AUTH_TOKEN: "" });
    expect(result, command).toMatchObject(failure(words));
  }
});

test("audit exits with 1 on a tampered row, and does not pass a database that is not there", async () => {
  const { database, json, run } = await deploy();
  expect(await run(["audit"])).toMatchObject(failure("--database"));
  expect(existsSync(database.location)).toBe(false);

  await json("account", "create", "acme", "--plan", "starter");
  expect(await json("audit")).toMatchObject({ ok: true });
  await database.sql("update ledger set balance_micros = balance_micros * 2");

  const { status, stdout } = await run(["audit", "--json"]);
  expect([status, JSON.parse(stdout).ok]).toEqual([1, false]);
  expect((await run(["audit"])).stdout).toMatch(/BROKEN.*balance.*\n.*acme/);
});

test("a command's help shows its own options and the common ones", async () => {
  const { run } = await deploy();
  const { status, stdout } = await run(["serve", "--help"]);
  expect(status).toBe(0);
  for (const word of ["--public-url", "SENDONCE_PUBLIC_URL", "--database", "--config", "--json"]) {
    expect(stdout).toContain(word);
  }
});
