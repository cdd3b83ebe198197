import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { createAccount, findAccount } from "../../src/accounts/accounts.ts";
import { changeAccount } from "../../src/accounts/changes.ts";
import { addSender } from "../../src/accounts/senders.ts";
import { audit } from "../../src/audit/audit.ts";
import { topUp } from "../../src/billing/payments.ts";
import { Config } from "../../src/cli/config.ts";
import { startGateway } from "../../src/cli/gateway.ts";
import { openDatabase } from "../../src/db/database.ts";
import { adoptLineage } from "../../src/db/gap.ts";
import { Reader } from "../../src/db/reader.ts";
import { createLogger } from "../../src/support/log.ts";
import { FakeTwilio } from "../fakes/twilio.ts";
import { postCallback } from "./callbacks.ts";
import { Client } from "./client.ts";
import { sendonce } from "./processes.ts";
import { loadReference } from "./reference.ts";
import { scratchDatabase } from "./scratch-database.ts";
import { startProxy } from "./tcp-proxy.ts";

export const onPostgres = inject("engine") === "postgres";
/** Never connected to: receipts are signed for it and posted to a node. */
export const PUBLIC_URL = "https://gateway.invalid/texts";

/**
 * A new database, fake providers and running nodes: one on SQLite, two on PostgreSQL. `main` is
 * Twilio unless `Fake` says otherwise, `spare` is always, and `others` adds more by name. When the
 * test ends, the audit must be clean.
 */
export async function startSystem(options = {}) {
  const { nodeCount = onPostgres ? 2 : 1, main = {}, accept = {} } = options;
  const { Fake = FakeTwilio, others = {}, allowNetworks = ["127.0.0.1/32"] } = options;
  const database = await scratchDatabase(inject("postgresUrl"), inject("postgresTemplate"));
  const proxy = onPostgres ? await startProxy(database.location) : undefined;
  const fakes = {};
  for (const [name, Kind] of Object.entries({ main: Fake, spare: FakeTwilio, ...others })) {
    fakes[name] = await new Kind().start();
  }
  const settings = Object.entries(fakes).map(([name, fake]) => [name, fake.settings]);
  const config = { providers: Object.fromEntries(settings), accept, webhooks: { allowNetworks } };
  Object.assign(config.providers.main, main);
  const clock = { offsetMs: 0 };
  const db = await openDatabase(database.location, { create: true, clock });
  // A copy of the template would be taken for a restored backup.
  if (onPostgres) await db.transaction([], adoptLineage);
  const nodes = [];
  const logLines = [];

  const startNode = () =>
    startGateway({
      database: proxy?.url ?? database.location,
      config: new Config(config, {}),
      host: "127.0.0.1",
      port: 0,
      publicUrl: "publicUrl" in options ? options.publicUrl : PUBLIC_URL,
      log: createLogger("debug", { write: (line) => logLines.push(line) }),
      clock,
    });

  const system = {
    database,
    proxy,
    db,
    ...fakes,
    /** Read at each start of a node. */
    config,
    nodes,
    logLines,
    expectsCleanAudit: true,

    async start() {
      while (nodes.length < nodeCount) nodes.push(await startNode());
    },
    stop: () => Promise.all(nodes.splice(0).map((node) => node.stop())),
    async restart() {
      await system.stop();
      await system.start();
    },
    /** Lets every node do all that it can at the present time. */
    async drain() {
      for (const node of [...nodes, ...nodes]) await node.drain();
    },
    advance(ms) {
      clock.offsetMs += ms;
    },
    async pass(ms) {
      system.advance(ms);
      await system.drain();
    },
    callBack: (callback, provider = "main") => postCallback(nodes.at(-1), provider, callback),
    /** A person writes through `main`. Gives the callback's status. */
    reply(text, { forged, ...changes } = {}) {
      const { from: to, to: from } = fakes.main.sample;
      const callbackUrl = `${PUBLIC_URL}/callbacks/main`;
      const written = { id: randomUUID(), from, to, text, ...changes };
      return system.callBack(fakes.main.reply(written, { callbackUrl, forged }));
    },
    /** Runs a command of the built executable on this database. Its clock is the real one. */
    command: (...args) =>
      sendonce([...args, "--database", database.location], { cwd: database.folder }),
    writeConfig: () =>
      writeFileSync(join(database.folder, "sendonce.yaml"), JSON.stringify(config)),
    account: (settings) => openTestAccount(db, nodes, fakes.main.sample, settings),
  };

  onTestFinished(async () => {
    await Promise.all([...Object.values(fakes).map((fake) => fake.stop()), system.stop()]);
    const { checks } = await audit(oneAtATime(db));
    await db.close();
    proxy?.stop();
    await database.remove();
    if (system.expectsCleanAudit) expect(checks.filter((check) => check.violations)).toEqual([]);
  });
  await system.start();
  await loadReference(nodes[0]);
  return system;
}

/** The usual start: a system, and one account with a sender on `main`. */
export async function startWithAccount(options = {}) {
  const system = await startSystem(options);
  return { system, main: system.main, twilio: system.main, acme: await system.account(options) };
}

/** Reads that go together each open a connection, which takes longer than they do. */
function oneAtATime(db) {
  let last = Promise.resolve();
  const run = (statement) => (last = last.then(() => db.run(statement)));
  return Object.assign(new Reader(db), { run });
}

async function openTestAccount(db, nodes, { channel, from }, settings = {}) {
  const { name = "acme", plan = "self-hosted", sender = from, providers = ["main"] } = settings;
  const { account, credential } = await createAccount(db, name, plan);
  let topUps = 0;
  const client = Object.assign(new Client(credential, nodes), {
    id: account.id,
    addSender: (address, route = providers, on = channel) =>
      addSender(db, { accountId: account.id, channel: on, address }, route),
    set: (changes) => changeAccount(db, account.id, changes),
    topUp: (amountMicros) =>
      topUp(db, { accountId: account.id, amountMicros, key: `payment-${topUps++}` }),
    setLimits: (limits) => changeAccount(db, account.id, { terms: limits }),
    async funds() {
      const { balance_micros, reserved_micros } = await findAccount(db, name);
      return { balance: balance_micros, reserved: reserved_micros };
    },
  });
  await client.addSender(sender);
  if (settings.micros) await client.topUp(settings.micros);
  if (settings.limits) await client.setLimits(settings.limits);
  return client;
}
