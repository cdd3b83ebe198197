import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { EXECUTABLE, sendonce, startProcess } from "../test/support/processes.ts";
import { scratchDatabase } from "../test/support/scratch-database.ts";
import { load, SENDER } from "./load.ts";
import { startProvider } from "./provider.ts";

const WARM_UP_SECONDS = 2;
const REPLAYED_KEYS = 5000;
const DRAIN_TIMEOUT_MS = 300_000;

async function warmThenLoad(url, credential, options) {
  await load(url, credential, { ...options, seconds: WARM_UP_SECONDS });
  return load(url, credential, options);
}

export async function ceiling(options) {
  const script = fileURLToPath(new URL("ceiling-server.ts", import.meta.url));
  const server = await startProcess(["--import", "tsx", script]);
  try {
    const credential = { accessKeyId: "a".repeat(23), secretAccessKey: "s".repeat(43) };
    return await warmThenLoad(server.url, credential, options);
  } finally {
    await server.stop();
  }
}

export const accepting = (postgresUrl, options) =>
  withGateway(postgresUrl, { holds: true }, async ({ url, credential, stored }) => {
    const result = await warmThenLoad(url, credential, options);
    assert((await stored()) >= result.requests, "an accepted send was not stored");
    return result;
  });

export const replaying = (postgresUrl, options) =>
  withGateway(postgresUrl, { holds: true }, async ({ url, credential, stored }) => {
    const result = await warmThenLoad(url, credential, { ...options, keys: REPLAYED_KEYS });
    assert((await stored()) <= REPLAYED_KEYS, "a key was accepted twice");
    return result;
  });

/** From the first request until the provider has the last message. */
export const endToEnd = (postgresUrl, options) =>
  withGateway(postgresUrl, { holds: false }, async ({ url, credential, provider, stored }) => {
    async function sendAndDrain(seconds) {
      const before = provider.received;
      const startMs = performance.now();
      const { p99Ms } = await load(url, credential, { ...options, seconds });
      while (performance.now() - provider.lastAtMs < 500 || provider.received < (await stored())) {
        assert(performance.now() - startMs < DRAIN_TIMEOUT_MS, "the queue did not drain");
        await sleep(100);
      }
      assert.equal(provider.received, await stored(), "the provider got a message twice");
      const perSecond = ((provider.received - before) / (provider.lastAtMs - startMs)) * 1000;
      return { perSecond, p99Ms };
    }
    await sendAndDrain(WARM_UP_SECONDS);
    return sendAndDrain(options.seconds);
  });

/** A real server with default settings on a new database, audited afterwards. */
async function withGateway(postgresUrl, providerOptions, measure) {
  const database = await scratchDatabase(postgresUrl);
  const provider = await startProvider(providerOptions);
  const where = { cwd: database.folder, env: { SENDONCE_DATABASE: database.location } };
  const command = async (...args) => {
    const { status, stdout, stderr } = await sendonce([...args, "--json"], where);
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout);
  };
  let server = null;
  try {
    const main = {
      type: "twilio",
      accountSid: "ACbench",
      authToken: "bench",
      baseUrl: provider.url,
    };
    writeFileSync(join(database.folder, "sendonce.yaml"), JSON.stringify({ providers: { main } }));
    const credential = await command("account", "create", "bench");
    await command("sender", "add", "bench", SENDER, "--provider", "main");
    server = await startProcess([EXECUTABLE, "serve", "--port", "0"], where);

    const stored = async () => (await database.sql("select count(*) as n from messages"))[0].n;
    const result = await measure({ url: server.url, credential, provider, stored });
    await command("audit");
    return result;
  } finally {
    provider.stop();
    await server?.stop();
    await database.remove();
  }
}
