// Runs in each server before its own code: sets its clock wrong, and plants a fault if one is asked for.
import { registerHooks } from "node:module";
import { isMainThread } from "node:worker_threads";

const skewMs = Number(process.env.TORTURE_SKEW_MS);
const trueNow = Date.now;
const now = () => trueNow() + skewMs;
globalThis.Date = new Proxy(Object.assign(Date, { now }), {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
});

if (isMainThread && process.env.TORTURE_PLANT) {
  const { edits } = (await import("./plants.ts")).PLANTS[process.env.TORTURE_PLANT];
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      if (!url.includes("/dist/")) return loaded;
      return {
        ...loaded,
        source: edits.reduce(
          (source, [from, to]) => source.replaceAll(from, to),
          String(loaded.source),
        ),
      };
    },
  });
}
