import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../test/support/client.ts";
import { EXECUTABLE, sendonce, startProcess } from "../test/support/processes.ts";
import { scratchDatabase } from "../test/support/scratch-database.ts";
import { startSink } from "./sink.ts";

/** A real server with default settings on a new database, audited afterwards. */
export async function withGateway({ postgresUrl, traffic, holds }, measure) {
  const database = await scratchDatabase(postgresUrl);
  const smtp = traffic.provider.type === "smtp";
  const provider = await startSink({ smtp, holds });
  const where = { cwd: database.folder, env: { SENDONCE_DATABASE: database.location } };
  const command = async (...args) => {
    const { status, stdout, stderr } = await sendonce([...args, "--json"], {
      ...where,
      timeout: 0,
    });
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout);
  };
  let server = null;
  try {
    const main = { ...traffic.provider, [smtp ? "url" : "baseUrl"]: provider.url };
    // A call that is held must not time out while a large measure runs.
    if (holds) main.timeoutMs = 600_000;
    const config = { providers: { main }, webhooks: { allowNetworks: ["127.0.0.1/32"] } };
    writeFileSync(join(database.folder, "sendonce.yaml"), JSON.stringify(config));
    const credential = await command("account", "create", "bench");
    await command("account", "set", "bench", "codesPerAccount=999999999");
    const { from, channel } = traffic;
    await command("sender", "add", "bench", from, "--channel", channel, "--provider", "main");
    server = await startProcess([EXECUTABLE, "serve", "--port", "0"], where);

    const stored = async () => (await database.sql("select count(*) as n from messages"))[0].n;
    const client = new Client(credential, [server]);
    const result = await measure({
      url: server.url,
      credential,
      client,
      provider,
      stored,
      folder: database.folder,
      pid: server.pid,
      command,
    });
    const { messages } = await command("audit");
    assert.equal(
      (messages.unknown ?? 0) + (messages.failed ?? 0),
      result?.rehearsed ?? 0,
      "the provider's answer was not understood",
    );
    return result;
  } finally {
    provider.stop();
    await server?.stop();
    await database.remove();
  }
}
