import assert from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { Client } from "../test/support/client.ts";
import { EXECUTABLE, sendonce, startProcess } from "../test/support/processes.ts";
import { scratchDatabase } from "../test/support/scratch-database.ts";
import { startSink } from "./sink.ts";

const SIZE = {
  sqlite: "select page_count * page_size as n from pragma_page_count, pragma_page_size",
  postgres: "select pg_database_size(current_database()) as n",
};

/** The most that the process has had resident. */
export const peakMegabytesOf = (pid) =>
  (/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] * 1024) / 1e6;

/** Real servers with default settings on a new database, audited afterwards. */
export async function withGateway({ postgresUrl, traffic, holds, nodes = 1 }, measure) {
  await using stack = new AsyncDisposableStack();
  const database = await scratchDatabase(postgresUrl);
  stack.defer(database.remove);
  const servers = [];
  const stopServers = () => Promise.all(servers.splice(0).map((server) => server.stop()));
  stack.defer(stopServers);
  const smtp = traffic.provider.type === "smtp";
  const provider = await startSink({ smtp, holds });
  stack.defer(provider.stop);
  const log = stack.use(await open(join(database.folder, "log"), "a"));

  const where = { cwd: database.folder, env: { SENDONCE_DATABASE: database.location } };
  async function command(...args) {
    const { status, stdout, stderr } = await sendonce([...args, "--json"], {
      ...where,
      timeout: 0,
    });
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout);
  }
  const main = { ...traffic.provider, [smtp ? "url" : "baseUrl"]: provider.url };
  // A call that is held must not time out while a large measure runs.
  if (holds) main.timeoutMs = 600_000;
  const config = { providers: { main }, webhooks: { allowNetworks: ["127.0.0.1/32"] } };
  writeFileSync(join(database.folder, "sendonce.yaml"), JSON.stringify(config));
  const credential = await command("account", "create", "bench");
  await command("account", "set", "bench", "codesPerAccount=999999999");
  const { from, channel } = traffic;
  await command("sender", "add", "bench", from, "--channel", channel, "--provider", "main");

  const count = async (sql) => (await database.sql(sql))[0].n;
  const gateway = {
    credential,
    client: new Client(credential, servers),
    provider,
    location: database.location,
    folder: database.folder,
    command,
    stored: () => count("select count(*) as n from messages"),
    bytes: () => count(SIZE[postgresUrl ? "postgres" : "sqlite"]),
    /** Gives the time from the last node's spawning until it was ready. */
    async restart() {
      await stopServers();
      let startMs = 0;
      while (servers.length < nodes) {
        startMs = performance.now();
        const args = [EXECUTABLE, "serve", "--port", "0"];
        servers.push(await startProcess(args, { ...where, stderr: log.fd }));
      }
      const [{ url, pid }] = servers;
      Object.assign(gateway, { url, pid, urls: servers.map((server) => server.url) });
      assert.equal((await fetch(`${servers.at(-1).url}/readyz`)).status, 200);
      return performance.now() - startMs;
    },
  };
  await gateway.restart();

  const result = await measure(gateway);
  const { messages } = await command("audit");
  assert.equal(
    (messages.unknown ?? 0) + (messages.failed ?? 0),
    result?.rehearsed ?? 0,
    "the provider's answer was not understood",
  );
  return result;
}
