import { PEER_SERVER, startRedis } from "../bench/peers/launch.ts";
import { freePort } from "../test/support/ports.ts";
import { Caller } from "./caller.ts";
import { fillDisk, Service } from "./processes.ts";
import { CALL_TIMEOUT_MS } from "./sendonce.ts";

/** One node of Fastify, @node-idempotency and BullMQ, over a Redis that syncs every write. */
export async function startUsualStack({ folder, world }) {
  const redis = await startRedis(folder);
  const port = await freePort();
  const env = {
    PORT: port,
    QUEUE: "bullmq",
    STORE_URL: redis.url,
    PROVIDER_URL: world.url,
    CONCURRENCY: 32,
    TIMEOUT_MS: CALL_TIMEOUT_MS,
  };
  const node = new Service(() => [process.execPath, [PEER_SERVER], { env }], "is listening");
  await node.start();
  const caller = new Caller([`http://127.0.0.1:${port}`]);
  const counts = () => caller.json({ method: "GET", path: "/backlog" });

  return {
    nodes: [node],
    caller,
    accounts: [{ name: "usual", number: "+14155550100", headers: {} }],
    /** A key that a killed request left "in progress" stays so for a day, so clients put it off. */
    busyTries: 3,
    crashDatabase: () => redis.restart("SIGKILL"),
    async fillDisk(ms) {
      await fillDisk(() => [redis.pid], ms);
      await redis.restart("SIGKILL");
    },
    backlog: async () => (await counts()).waiting,
    isSettled: async () => Object.values(await counts()).every((count) => count === 0),
    stop: () => Promise.all([node.stop("SIGKILL"), redis.stop("SIGKILL"), caller.close()]),
  };
}
