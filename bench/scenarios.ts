import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startProcess } from "../test/support/processes.ts";
import { withGateway } from "./gateway.ts";
import { load } from "./load.ts";
import { startSink } from "./sink.ts";

const WARM_UP_SECONDS = 2;
const REPLAYED_KEYS = 5000;
const DRAIN_TIMEOUT_MS = 300_000;

async function warmThenLoad(target, options) {
  await load(target, { ...options, seconds: WARM_UP_SECONDS });
  return load(target, options);
}

export async function ceiling(options) {
  const script = fileURLToPath(new URL("ceiling-server.ts", import.meta.url));
  const server = await startProcess([script]);
  try {
    const credential = { accessKeyId: "a".repeat(23), secretAccessKey: "s".repeat(43) };
    return await warmThenLoad({ url: server.url, credential }, options);
  } finally {
    await server.stop();
  }
}

export const accepting = (options) =>
  withGateway({ ...options, holds: true }, async (gateway) => {
    const result = await warmThenLoad(gateway, options);
    assert((await gateway.stored()) >= result.accepted, "an accepted send was not stored");
    return result;
  });

export const replaying = (options) =>
  withGateway({ ...options, holds: true }, async (gateway) => {
    const result = await warmThenLoad(gateway, { ...options, keys: REPLAYED_KEYS });
    assert((await gateway.stored()) <= REPLAYED_KEYS, "a key was accepted twice");
    return result;
  });

export const endToEnd = (options) =>
  withGateway(options, (gateway) => untilReceived(gateway, gateway.provider, options));

export const throughToWebhook = (options) =>
  withGateway(options, async (gateway) => {
    const receiver = await startSink();
    try {
      await gateway.client.post("/webhooks", { url: receiver.url, events: ["message.sent"] });
      return await untilReceived(gateway, receiver, options);
    } finally {
      receiver.stop();
    }
  });

/** From the first request until `sink` has heard of the last message. */
async function untilReceived(gateway, sink, options) {
  async function sendAndDrain(seconds) {
    const before = sink.received;
    const startMs = performance.now();
    const { p99Ms } = await load(gateway, { ...options, seconds });
    while (performance.now() - sink.lastAtMs < 500 || sink.received < (await gateway.stored())) {
      assert(performance.now() - startMs < DRAIN_TIMEOUT_MS, "the queue did not drain");
      await sleep(100);
    }
    assert.equal(sink.received, await gateway.stored(), "something arrived twice");
    return { perSecond: ((sink.received - before) / (sink.lastAtMs - startMs)) * 1000, p99Ms };
  }
  await sendAndDrain(WARM_UP_SECONDS);
  return sendAndDrain(options.seconds);
}
