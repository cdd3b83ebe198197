// The ways of timing. Each makes a measure: a function of the scene that gives figures by unit.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { SENDER } from "../../test/support/client.ts";
import { times } from "../../test/support/helpers.ts";
import { median } from "../timing.ts";

const PROBE_PAUSE_MS = 10;
const CONNECTIONS = 32;

export async function timed(action) {
  const startMs = performance.now();
  const result = await action();
  const ms = performance.now() - startMs;
  assert(result, "it did not give what was expected");
  return { ms, ...(result.megabytes && { "peak MB": result.megabytes }) };
}

/** The median, one at a time. `action` gives whether it got what it should. */
export const each =
  (action, rounds = 7) =>
  async (scene) => {
    const timesMs = [];
    while (timesMs.length < rounds) timesMs.push((await timed(() => action(scene))).ms);
    return { ms: median(timesMs) };
  };

/** Once, while another caller sends a text and looks it up, over and over. */
export const whileSending = (action) => async (scene) => {
  let isRunning = true;
  async function probe() {
    let longestMs = 0;
    for (; isRunning; await sleep(PROBE_PAUSE_MS)) {
      const { ms } = await timed(async () => {
        const text = { from: SENDER, to: "+15557654321", body: `At ${performance.now()}` };
        const { messageId } = await scene.post("/messaging/send", text);
        return scene.get(`/messaging/sends/${messageId}`);
      });
      longestMs = Math.max(longestMs, ms);
    }
    return longestMs;
  }
  const [figures, longestMs] = await Promise.all([
    timed(() => action(scene)).finally(() => {
      isRunning = false;
    }),
    probe(),
  ]);
  return { ...figures, "longest send meanwhile, ms": longestMs };
};

/** `actions` are made beforehand, and shared among many connections. */
export async function perSecond(actions) {
  const left = actions.values();
  const work = async () => {
    for (const action of left) assert(await action());
  };
  const { ms } = await timed(() => Promise.all(times(CONNECTIONS, work)));
  return { "a second": (actions.length / ms) * 1000 };
}
