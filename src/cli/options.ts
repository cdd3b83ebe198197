import { InvalidArgumentError, Option } from "commander";
import { CHANNELS } from "../accounts/sender-addresses.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../support/clock.ts";
import { DATE_OR_TIME_FORM, parseDateOrTime } from "../support/time.ts";

const UNITS_MS: Readonly<Record<string, number>> = {
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
};

export const channelOption = () =>
  new Option("--channel <channel>", "sms also carries MMS").choices(CHANNELS).default("sms");

export function limitParser(least: number, ...words: readonly string[]) {
  return (typed: string): number | string => {
    if (words.includes(typed)) return typed;
    if (/^\d{1,9}$/.test(typed) && Number(typed) >= least) return Number(typed);
    throw new InvalidArgumentError(
      `It must be ${[`a whole number from ${least}`, ...words].join(", or ")}.`,
    );
  };
}

/** In milliseconds. A bare number is refused, as it could be in any unit. */
export function parseWindow(typed: string): number {
  if (typed === "off" || typed === "0") return 0;
  const [, amount, unit = ""] = /^(\d{1,6}) ?([smhd])$/.exec(typed.trim()) ?? [];
  const windowMs = Number(amount) * (UNITS_MS[unit] ?? Number.NaN);
  if (windowMs <= 90 * DAY_MS) return windowMs;
  throw new InvalidArgumentError('It must be like 90s, 10m, 2h or 1d, up to 90d, or "off".');
}

export function parseTime(typed: string): number {
  const timeMs = parseDateOrTime(typed.trim());
  if (timeMs !== undefined) return timeMs;
  throw new InvalidArgumentError(`It must be ${DATE_OR_TIME_FORM}.`);
}
