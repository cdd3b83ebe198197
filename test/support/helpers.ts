import { vi } from "vitest";

/** Waits for something that another process or socket brings about. The timeout is no target. */
export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** How often each value occurs. */
export function tally(values) {
  const counts = {};
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

/** One segment from an ordinary number on the rate card, in micro-dollars. */
export const PRICE = 4500;

/** What a self-hosted account holds once it has paid for this many segments and no more. */
export const paidFor = (segments) => ({ balance: 0 - segments * PRICE, reserved: 0 });
