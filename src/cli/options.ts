import { InvalidArgumentError, Option } from "commander";
import { CHANNELS } from "../accounts/sender-addresses.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";

const UNITS_MS: Readonly<Record<string, number>> = {
  s: SECOND_MS,
  m: MINUTE_MS,
  h: HOUR_MS,
  d: DAY_MS,
};

export const channelOption = () =>
  new Option("--channel <channel>", "sms also carries MMS").choices(CHANNELS).default("sms");

export function parseCount(typed: string): number {
  if (/^\d{1,9}$/.test(typed.trim())) return Number(typed);
  throw new InvalidArgumentError("It must be a whole number.");
}

/** In milliseconds. A bare number is refused, as it could be in any unit. */
export function parseWindow(typed: string): number {
  if (typed === "off" || typed === "0") return 0;
  const [, amount, unit = ""] = /^(\d{1,6}) ?([smhd])$/.exec(typed.trim()) ?? [];
  const windowMs = Number(amount) * (UNITS_MS[unit] ?? Number.NaN);
  if (windowMs <= 90 * DAY_MS) return windowMs;
  throw new InvalidArgumentError('It must be like 90s, 10m, 2h or 1d, up to 90d, or "off".');
}

export const switchOption = (flag: string, description: string) =>
  new Option(`${flag} <on|off>`, description).argParser((typed) => {
    if (typed === "on" || typed === "off") return typed === "on";
    throw new InvalidArgumentError("It must be on or off.");
  });

export const collect = (value: string, earlier: readonly string[] = []) => [...earlier, value];

export const publicUrlOption = () =>
  new Option("--public-url <url>", "where providers and recipients reach this server").env(
    "SENDONCE_PUBLIC_URL",
  );

export function parsePublicUrl(typed: string | undefined): string | undefined {
  if (!typed) return undefined;
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.href.replace(/\/+$/, "");
  }
  throw new InputError(
    "--public-url must be an http or https URL with no login or query, like https://sms.example.com.",
  );
}
