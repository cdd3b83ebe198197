import { readFileSync } from "node:fs";

/** Runs `action` over and over, one at a time. `between` is not timed. */
export async function timeRepeatedly(seconds, action, between = () => {}) {
  const timesMs = [];
  for (const endMs = performance.now() + seconds * 1000; performance.now() < endMs;) {
    const startMs = performance.now();
    await action();
    timesMs.push(performance.now() - startMs);
    await between();
  }
  timesMs.sort((a, b) => a - b);
  const meanMs = timesMs.reduce((sum, ms) => sum + ms) / timesMs.length;
  return { perSecond: 1000 / meanMs, p99Ms: timesMs[Math.floor(timesMs.length * 0.99)] };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median, and the range if there are several. */
export function spread(values) {
  if (values.length === 0) return "";
  const format = (value) =>
    value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 0 });
  const range = ` (${format(Math.min(...values))}-${format(Math.max(...values))})`;
  return format(median(values)) + (values.length > 1 ? range : "");
}

/** Gives the share of the time from now that a shared host gives to others, which spoils a measure. */
export function watchSteal() {
  const ticks = () => readFileSync("/proc/stat", "utf8").split(/\s+/).slice(1, 9).map(Number);
  const before = ticks();
  return () => {
    const spent = ticks().map((count, kind) => count - before[kind]);
    return (100 * spent.at(-1)) / spent.reduce((sum, count) => sum + count);
  };
}
