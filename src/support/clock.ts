/**
 * Leases, schedules and key ages are read from the database's clock, and pauses from this
 * process's monotonic one. Tests move both at once by raising the offset.
 */
export interface Clock {
  readonly offsetMs: number;
}

export const realClock: Clock = { offsetMs: 0 };

export function monotonicMs(clock: Clock): number {
  return performance.now() + clock.offsetMs;
}

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const startOfHour = (ms: number): number => ms - (ms % HOUR_MS);
