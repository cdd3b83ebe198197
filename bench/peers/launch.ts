import { join } from "node:path";
import { freePort } from "../../test/support/ports.ts";
import { startProcess } from "../../test/support/processes.ts";
import { scratchDatabase } from "../../test/support/scratch-database.ts";
import { Service } from "../../torture/processes.ts";
import { ANY_CREDENTIAL } from "../load.ts";
import { startSink } from "../sink.ts";

export const PEER_SERVER = join(import.meta.dirname, "server.ts");

/** A Redis that syncs every write before it answers. */
export async function startRedis(folder) {
  const port = await freePort();
  const settings = `--bind 127.0.0.1 --port ${port} --appendonly yes --appendfsync always --maxmemory-policy noeviction`;
  const args = [...settings.split(" "), "--save", ""];
  const redis = new Service(() => ["redis-server", args, { cwd: folder }], "Ready to accept");
  await redis.start();
  return Object.assign(redis, { url: `redis://127.0.0.1:${port}` });
}

/** Gives what stands in for `withGateway`. `queue` names a file in this folder. */
export const withPeer =
  (queue, concurrency) =>
  async ({ postgresUrl, holds }, measure) => {
    await using stack = new AsyncDisposableStack();
    const database = await scratchDatabase(postgresUrl);
    stack.defer(database.remove);
    const redis = postgresUrl ? undefined : await startRedis(database.folder);
    stack.defer(() => redis?.stop("SIGKILL"));
    const provider = await startSink({ holds });
    stack.defer(provider.stop);
    async function start(more) {
      const env = {
        QUEUE: queue,
        STORE_URL: redis?.url ?? database.location,
        PROVIDER_URL: provider.url,
        TIMEOUT_MS: 600_000,
        ...more,
      };
      return stack.adopt(await startProcess([PEER_SERVER], { env }), ({ stop }) => stop("SIGKILL"));
    }
    const { url } = await start();
    // In a process of its own, which is a fifth faster.
    await start({ CONCURRENCY: concurrency });
    const stored = async () => (await fetch(`${url}/accepted`)).json();
    return await measure({ url, credential: ANY_CREDENTIAL, provider, stored });
  };
