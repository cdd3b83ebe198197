// Each takes `withServer`, which is `withGateway` or a peer's stand-in for it.
import assert from "node:assert";
import { randomInt, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "undici";
import { startProcess } from "../test/support/processes.ts";
import { peakMegabytesOf } from "./gateway.ts";
import { ANY_CREDENTIAL, load, warmUp } from "./load.ts";
import { startSink } from "./sink.ts";
import { median, timeRepeatedly } from "./timing.ts";

const REPLAYED_KEYS = 5000;
const DRAIN_TIMEOUT_MS = 300_000;

async function warmThenLoad(target, options) {
  await warmUp(target, options);
  return load(target, options);
}

const memoryOf = ({ pid }) => pid && { peakMegabytes: peakMegabytesOf(pid) };

export async function ceiling(options) {
  const script = fileURLToPath(new URL("ceiling-server.ts", import.meta.url));
  const server = await startProcess([script]);
  try {
    return await warmThenLoad({ url: server.url, credential: ANY_CREDENTIAL }, options);
  } finally {
    await server.stop();
  }
}

export const accepting = (options) =>
  options.withServer({ ...options, holds: true }, async (server) => {
    const result = await warmThenLoad(server, options);
    assert((await server.stored()) >= result.accepted, "an accepted send was not stored");
    return { ...result, ...memoryOf(server) };
  });

export const replaying = (options) =>
  options.withServer({ ...options, holds: true }, async (server) => {
    const result = await warmThenLoad(server, { ...options, keys: REPLAYED_KEYS });
    assert((await server.stored()) <= REPLAYED_KEYS, "a key was accepted twice");
    return { ...result, ...memoryOf(server) };
  });

export const endToEnd = (options) =>
  options.withServer(options, (server) => untilReceived(server, server.provider, options));

export const throughToWebhook = (options) =>
  options.withServer(options, async (gateway) => {
    const receiver = await startSink();
    try {
      await gateway.client.post("/webhooks", { url: receiver.url, events: ["message.sent"] });
      return await untilReceived(gateway, receiver, options);
    } finally {
      receiver.stop();
    }
  });

/** From the first request until `sink` has heard of the last message. */
async function untilReceived(server, sink, options) {
  async function sendAndDrain(send) {
    const before = sink.received;
    const startMs = performance.now();
    const { p99Ms } = await send(server, options);
    while (performance.now() - sink.lastAtMs < 500 || sink.received < (await server.stored())) {
      assert(performance.now() - startMs < DRAIN_TIMEOUT_MS, "the queue did not drain");
      await sleep(100);
    }
    assert.equal(sink.received, await server.stored(), "something arrived twice");
    return { perSecond: ((sink.received - before) / (sink.lastAtMs - startMs)) * 1000, p99Ms };
  }
  const emptyBytes = await server.bytes?.();
  await sendAndDrain(warmUp);
  const result = { ...(await sendAndDrain(load)), ...memoryOf(server) };
  if (emptyBytes) result.bytesEach = ((await server.bytes()) - emptyBytes) / sink.received;
  return result;
}

/** Each send waits until the one before it has reached the provider, and has had time to settle. */
export const oneAtATime = (options) =>
  options.withServer(options, async ({ url, credential, provider }) => {
    const { path, body } = options.traffic;
    const client = new Client(url);
    const login = {
      "content-type": "application/json",
      "x-access-key-id": credential.accessKeyId,
      "x-secret-access-key": credential.secretAccessKey,
    };
    const times = [];
    async function send() {
      const received = new Promise((resolve) => Object.assign(provider, { onReceive: resolve }));
      const headers = { ...login, "idempotency-key": randomUUID() };
      const text = JSON.stringify({ ...body, to: `+1${randomInt(2e9, 1e10)}` });
      const startMs = performance.now();
      const answer = await client.request({ method: "POST", path, headers, body: text });
      await answer.body.dump();
      const answerMs = performance.now() - startMs;
      assert.equal(answer.statusCode, 202);
      await received;
      times.push({ answerMs, providerMs: provider.lastAtMs - startMs });
    }
    for (const seconds of [options.warmUp, options.seconds]) {
      times.length = 0;
      await timeRepeatedly(seconds, send, () => sleep(5));
    }
    await client.close();
    const medianOf = (name) => median(times.map((time) => time[name]));
    return { answerMs: medianOf("answerMs"), providerMs: medianOf("providerMs") };
  });
