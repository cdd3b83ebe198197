export { formatDollars } from "../../src/billing/money.ts";

export const count = (number: number) => number.toLocaleString("en");

export const plural = (number: number, noun: string) =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share: number) =>
  `${(Math.floor(share * 1000) / 10).toLocaleString("en")}%`;

/** In cents, unless that would hide the whole amount. */
export const roughDollars = (micros: number) =>
  (micros / 1e6).toLocaleString("en", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: Math.abs(micros) < 1e5 ? 4 : 2,
  });

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  const amount = ms / size;
  return `${amount.toLocaleString("en", { maximumFractionDigits: amount < 10 ? 1 : 0 })} ${unit}`;
}

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat("en", { hourCycle: "h23", ...options });
  return (iso: string) => format.format(new Date(iso));
};

const DAY = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;

export const moment = formatter({ ...DAY, ...CLOCK, second: "2-digit" });
export const hour = formatter({ ...DAY, ...CLOCK });
export const utcDay = formatter({ ...DAY, timeZone: "UTC" });
export const date = formatter({ ...DAY, year: "numeric" });

const NAMES: Readonly<Record<string, string>> = {
  sms: "SMS",
  mms: "MMS",
  rcs: "RCS",
  whatsapp: "WhatsApp",
  rcs_setup: "RCS set-up",
  topup: "Top-ups",
  verify: "Login codes",
};

/** `number_fee` becomes "Number fee". */
export const label = (name: string) =>
  NAMES[name] ?? name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

export const address = (text: string) => text || "(erased)";
