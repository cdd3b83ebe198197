import { InputError } from "../support/input-error.ts";

export const MICROS_PER_DOLLAR = 1_000_000;

/** Reads `25`, `$25.00` or `0.0045` exactly. A comma is refused: 1,000 is one dollar to many. */
export function parseDollars(typed: string): number {
  const [, whole = "", fraction = ""] = /^\$?(\d{0,9})(?:\.(\d{1,6}))?$/.exec(typed.trim()) ?? [];
  const micros = Number(whole + fraction.padEnd(6, "0"));
  if (micros === 0) {
    throw new InputError(
      `"${typed}" is not an amount in dollars. Write one above zero and under a billion, like 25 or 1000.50, with no commas and at most six decimals.`,
    );
  }
  return micros;
}

/** Shows cents, and smaller digits only when there are some. */
export function formatDollars(micros: number): string {
  const digits = String(Math.abs(micros)).padStart(7, "0");
  const fraction = digits.slice(-6).replace(/0{1,4}$/, "");
  return `${micros < 0 ? "-" : ""}$${digits.slice(0, -6)}.${fraction}`;
}
