// Makes the calls to HTTP providers, which would otherwise take a quarter of the event loop's time.
import { parentPort } from "node:worker_threads";
import { Pool } from "undici";
import { POOL_OPTIONS, postOnce } from "../../support/http-post.ts";
import type { Order, Outcome } from "./protocol.ts";

const pools = new Map<string, Pool>();
const outcomes: Outcome[] = [];

parentPort?.on("message", (orders: readonly Order[]) => {
  for (const [id, origin, path, headers, body, deadlineMs] of orders) {
    const pool = pools.getOrInsertComputed(origin, () => new Pool(origin, POOL_OPTIONS));
    void postOnce(pool, { path, headers, body }, deadlineMs).then((result) => {
      if (outcomes.push([id, result]) > 1) return;
      setImmediate(() => parentPort?.postMessage(outcomes.splice(0)));
    });
  }
});

// The first message says that it is ready.
parentPort?.postMessage([]);
