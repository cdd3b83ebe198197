import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../support/clock.ts";

/** Keeps a provider's absurd `Retry-After` from stranding a queue. */
const MAX_RETRY_AFTER_MS = HOUR_MS;

/** One second, doubling to five minutes, then up to half again so that retries spread out. */
export function retryDelayMs(failedRounds: number, retryAfterMs = 0): number {
  const backoffMs = doubling(failedRounds, 5 * MINUTE_MS) * (1 + Math.random() / 2);
  return Math.ceil(Math.max(backoffMs, obeyed(retryAfterMs)));
}

/** One second, doubling to thirty. During an outage each probe can strand one message. */
export function probeDelayMs(failedProbes: number): number {
  return doubling(failedProbes + 1, 30 * SECOND_MS);
}

/** As long again as the attempt has been in doubt, from one second to five minutes. */
export function replayDelayMs(inDoubtMs: number, retryAfterMs = 0): number {
  return Math.max(SECOND_MS, Math.min(inDoubtMs, 5 * MINUTE_MS), obeyed(retryAfterMs));
}

export function obeyed(retryAfterMs: number): number {
  return Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
}

function doubling(step: number, maxMs: number): number {
  return Math.min(SECOND_MS * 2 ** (step - 1), maxMs);
}
