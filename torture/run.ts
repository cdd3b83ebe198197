// One run: clients, faults and an operator at once, then quiet, then all the evidence.
import { chmodSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cause, scheduleFaults } from "./faults.ts";
import { Operator } from "./operator.ts";
import { startProviders } from "./providers.ts";
import { randomFor } from "./random.ts";
import { MIX, Workload } from "./workload.ts";

const CLIENTS = 48;
/** Clients wait above this, so that faults meet a queue that is moving, and the run has no long tail. */
const MAX_BACKLOG = 2000;
const SETTLE_MS = 600_000;

export async function run(startTarget, options) {
  const { seed, intents, mix = MIX, onProgress } = options;
  using folder = mkdtempDisposableSync(join(tmpdir(), "sendonce-torture-"));
  // A run that is interrupted would leave gigabytes behind.
  process.once("exit", folder.remove);
  // PostgreSQL may run as another user.
  chmodSync(folder.path, 0o755);
  const world = await startProviders(seed);
  const random = randomFor(seed, "faults");
  const target = await startTarget({
    ...options,
    folder: folder.path,
    world,
    random: randomFor(seed, "clocks"),
  });
  await using _ = { [Symbol.asyncDispose]: () => Promise.all([target.stop(), world.stop()]) };
  world.caller = target.caller;
  const serverErrors = [];
  target.caller.onServerError = ({ path }) => serverErrors.push(path);

  const workload = new Workload(target);
  const operator = target.admin && new Operator(target.admin, world, seed);
  const schedule = scheduleFaults(target, random, options);
  const faults = {};
  const startMs = performance.now();
  let [operations, backlog, nodesDisrupted, isLoading] = [0, 0, 0, true];

  async function client() {
    while (workload.intents.length < intents) {
      // They may not outrun the faults, which would then meet an idle server.
      if (backlog > MAX_BACKLOG || workload.intents.length > schedule[2]?.at) await sleep(20);
      else {
        const own = randomFor(seed, "operation", ++operations);
        await workload.perform(own.pick(mix), operations, own);
      }
    }
  }
  async function mischief() {
    for (; schedule.length > 0; schedule.shift()) {
      while (workload.intents.length < schedule[0].at) await sleep(5);
      // Time for a node that has just come back to get calls open.
      await sleep(100 + random.below(200));
      const disrupted = await cause(schedule[0], { target, world, random });
      if (disrupted === undefined) continue;
      nodesDisrupted += disrupted;
      faults[schedule[0].kind] = (faults[schedule[0].kind] ?? 0) + 1;
    }
  }
  async function every(ms, action) {
    for (; isLoading; await sleep(ms)) await action();
  }
  async function load() {
    await Promise.all([mischief(), ...Array.from({ length: CLIENTS }, client)]);
    isLoading = false;
  }
  await Promise.all([
    load(),
    every(250, async () => {
      backlog = await target.backlog();
      onProgress?.(workload.intents.length, faults);
    }),
    every(2000, () => operator?.lookOnce()),
  ]);

  await workload.finish();
  await operator?.lookOnce();
  // What has not settled by then is for the checker to find.
  const deadlineMs = performance.now() + SETTLE_MS;
  while (
    performance.now() < deadlineMs &&
    !(world.openReceipts === 0 && (await target.isSettled()) && world.openReceipts === 0)
  )
    await sleep(500);

  return {
    workload,
    world,
    decisions: operator?.decisions ?? new Map(),
    report: await target.report?.(),
    unknownBound: nodesDisrupted * target.openCallsPerNode,
    crashes: [...target.nodes.flatMap(({ crashes }) => crashes), ...serverErrors],
    faults,
    retries: target.caller.retries,
    seconds: Math.round((performance.now() - startMs) / 1000),
  };
}
