// Sendonce as the run sees it: the built executable, and its HTTP APIs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../test/support/ports.ts";
import { EXECUTABLE, environment, sendonce } from "../test/support/processes.ts";
import { Caller, jsonPost } from "./caller.ts";
import { startPostgres } from "./postgres.ts";
import { fillDisk, Service } from "./processes.ts";
import { AUTH_TOKEN, PUBLIC_URL } from "./providers.ts";

/** A lease lasts 4 s longer. */
export const CALL_TIMEOUT_MS = 2000;
const CONCURRENCY = 32;
const PRELOAD = join(import.meta.dirname, "preload.ts");
const LONG_RUN = 100_000;
const MAX_SKEW_MS = 3_600_000;
const STATUSES = ["sent", "delivered", "failed", "unknown", "cancelled", "expired", "skipped"];

export async function startSendonce({ folder, world, random, onPostgres, plant, intents }) {
  const twilio = (name) => ({
    type: "twilio",
    accountSid: "AC1",
    authToken: AUTH_TOKEN,
    baseUrl: `${world.url}/${name}`,
  });
  const providers = {
    main: twilio("main"),
    backup: twilio("backup"),
    mail: { type: "resend", apiKey: "re_1", baseUrl: `${world.url}/mail` },
  };
  for (const settings of Object.values(providers))
    Object.assign(settings, { concurrency: CONCURRENCY, timeoutMs: CALL_TIMEOUT_MS });
  writeFileSync(
    join(folder, "sendonce.yaml"),
    JSON.stringify({ providers, webhooks: { allowNetworks: ["127.0.0.1/32"] } }),
  );

  const postgres = onPostgres ? await startPostgres(folder) : undefined;
  const databases = postgres ? [postgres.proxiedUrl, postgres.url, postgres.url] : ["sendonce.db"];
  const [nodes, origins] = [[], []];
  for (const database of databases) {
    const port = String(await freePort());
    const args = [
      EXECUTABLE,
      "serve",
      "--port",
      port,
      "--database",
      database,
      "--public-url",
      PUBLIC_URL,
      "--log-level",
      "error",
    ];
    const env = () =>
      environment({
        TORTURE_SKEW_MS: random.below(2 * MAX_SKEW_MS) - MAX_SKEW_MS,
        TORTURE_PLANT: plant ?? "",
        NODE_COMPILE_CACHE: join(folder, "cache"),
      });
    nodes.push(
      new Service(
        () => [process.execPath, ["--import", PRELOAD, ...args], { cwd: folder, env: env() }],
        "is listening",
      ),
    );
    origins.push(`http://127.0.0.1:${port}`);
  }
  await Promise.all(nodes.map((node) => node.start()));

  const command = (...args) =>
    sendonce([...args, "--json", "--database", databases.at(-1)], { cwd: folder, timeout: 0 });
  const caller = new Caller(origins);
  const bearer = {
    authorization: `Bearer ${JSON.parse((await command("token", "create", "torture")).stdout).token}`,
  };
  const admin = {
    // An erasure reads an account's whole history, so it may take longer than a send.
    request: (action, input) => ({
      ...jsonPost(`/admin/${action}`, bearer, input),
      headersTimeout: 30_000,
    }),
    post: (action, input) => caller.json(admin.request(action, input)),
    get: (action, query) =>
      caller.json({
        method: "GET",
        path: `/admin/${action}?${new URLSearchParams(query)}`,
        headers: bearer,
      }),
  };

  async function openAccount(name, number, plan) {
    const { accessKeyId, secretAccessKey } = await admin.post("account/create", { name, plan });
    const headers = {
      "x-access-key-id": accessKeyId,
      "x-secret-access-key": secretAccessKey,
      authorization: `Bearer ${secretAccessKey}`,
    };
    await admin.post("account/set", { account: name, terms: { requestsPerSecond: null } });
    await admin.post("inbox/set", { account: name, nudgeDelayMs: 50 });
    await admin.post("sender/add", {
      account: name,
      address: number,
      providers: ["main", "backup"],
    });
    await admin.post("sender/add", {
      account: name,
      address: `${name}@example.com`,
      channel: "email",
      providers: ["mail"],
    });
    const events = STATUSES.map((status) => `message.${status}`);
    await caller.json(jsonPost("/webhooks", headers, { url: `${world.url}/hook`, events }));
    await caller.json(jsonPost("/api/v1/webhook-endpoints", headers, { url: `${world.url}/hook` }));
    return { name, number, headers };
  }
  const accounts = [
    await openAccount("postpaid", "+14155550100", "self-hosted"),
    await openAccount("prepaid", "+14155550101", "scale"),
  ];

  return {
    nodes,
    caller,
    admin,
    accounts,
    /** What one node can have on the wire. */
    openCallsPerNode: CONCURRENCY * Object.keys(providers).length,
    crashDatabase: postgres?.crash,
    cutCommit: postgres?.cutCommit,
    fillDisk: postgres?.fillDisk ?? ((ms) => fillDisk(() => [nodes[0].pid], ms)),
    backlog: async () => (await admin.get("overview")).queue.depth,

    async isSettled() {
      const waiting = (await admin.get("webhook/list")).webhooks.filter(
        ({ pending }) => pending > 0,
      );
      // The events that a killed node had claimed wait out a minute, which a short run cannot spare.
      for (const { id, pending } of intents < LONG_RUN ? waiting : [])
        if (pending < 1000) await admin.post("webhook/replay", { id });
      const { unknowns } = await admin.get("unknown/list", { provider: "mail" });
      return (
        waiting.length === 0 &&
        unknowns.every(({ replayAt }) => !replayAt) &&
        (await this.backlog()) === 0
      );
    },

    /** All that the APIs say of each account, and the product's own audit. */
    async report() {
      const audit = command("audit");
      const reports = await Promise.all(
        accounts.map((account) => reportOn(account, caller, admin)),
      );
      return { accounts: reports, audit: JSON.parse((await audit).stdout) };
    },

    async stop() {
      await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
      await Promise.all([caller.close(), postgres?.stop()]);
    },
  };
}

async function reportOn({ name, headers }, caller, admin) {
  const messages = [];
  // From after every id, so that not even the first page is counted.
  for (let before = `msg_${"Z".repeat(26)}`; before;) {
    const page = await caller.json({
      method: "GET",
      path: `/messaging/messages?direction=outbound&limit=100&before=${before}`,
      headers,
      headersTimeout: 30_000,
    });
    for (const { messageId, to, type, status, errorCode, chargedMicros } of page.messages)
      messages.push({ id: messageId, account: name, to, type, status, errorCode, chargedMicros });
    before = page.messages[99]?.messageId;
  }
  const { balanceMicros, reservedMicros } = await admin.get("account/show", { account: name });
  return { name, messages, balanceMicros, reservedMicros };
}
