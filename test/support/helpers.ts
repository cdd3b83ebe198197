import { vi } from "vitest";

/** Waits for something that another process or socket brings about. The timeout is no target. */
export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** As `times`, for more requests than should be open at once. */
export async function inParallel(count, make) {
  const results = [];
  let next = 0;
  const work = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await make(index);
  };
  await Promise.all(times(128, work));
  return results;
}

/** How often each value occurs. */
export function tally(values) {
  const counts = {};
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** One segment from an ordinary number on the rate card, in micro-dollars. */
export const PRICE = 4500;

/** What a self-hosted account holds once it has paid for this many segments and no more. */
export const paidFor = (segments) => ({ balance: 0 - segments * PRICE, reserved: 0 });
