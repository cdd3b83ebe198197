import { setTimeout as sleep } from "node:timers/promises";

/** Longer than a lease. */
const FREEZE_MS = 7000;

/** `share` is how many there are for each SIGKILL. `everyNode`: it can cut off all nodes' open calls. */
const FAULTS = {
  SIGKILL: { share: 1, cause: (_, node) => node.restart("SIGKILL") },
  SIGTERM: { share: 0.1, isHarmless: true, cause: (_, node) => node.restart("SIGTERM") },
  freeze: { share: 0.05, everyNode: true, cause: (_, node) => node.freeze(FREEZE_MS) },
  "database crash": {
    share: 0.05,
    everyNode: true,
    needs: "crashDatabase",
    cause: ({ target }) => target.crashDatabase(),
  },
  "cut during COMMIT": {
    share: 0.25,
    needs: "cutCommit",
    cause: ({ target, random }) =>
      target.cutCommit(random.below(2) ? "drop request" : "drop answer"),
  },
  "full disk": {
    share: 0.025,
    everyNode: true,
    needs: "fillDisk",
    cause: ({ target }) => target.fillDisk(1000),
  },
  "provider outage": {
    share: 0.05,
    isHarmless: true,
    async cause({ world }) {
      world.isMainDown = true;
      await sleep(500);
      world.isMainDown = false;
    },
  },
};

/** Each kind is spread over the run. `at` is how many intents have been begun by then. */
export function scheduleFaults(target, random, { intents, kills, kinds = Object.keys(FAULTS) }) {
  return kinds
    .filter((kind) => !FAULTS[kind].needs || target[FAULTS[kind].needs])
    .flatMap((kind) => {
      const count = Math.ceil(kills * FAULTS[kind].share);
      return Array.from({ length: count }, (_, index) => ({
        kind,
        at: Math.floor(((index + 0.1 + 0.8 * random.next()) / count) * intents),
        node: random.below(target.nodes.length),
      }));
    })
    .sort((a, b) => a.at - b.at);
}

/** Gives how many nodes' open calls it may have left in doubt, or nothing if it could not be caused. */
export async function cause({ kind, node }, setting) {
  const { nodes } = setting.target;
  const { isHarmless, everyNode } = FAULTS[kind];
  if ((await FAULTS[kind].cause(setting, nodes[node])) === false) return undefined;
  // One that died by itself is on record, and the run goes on.
  for (const dead of nodes.filter(({ isRunning }) => !isRunning)) await dead.start();
  return isHarmless ? 0 : everyNode ? nodes.length : 1;
}
