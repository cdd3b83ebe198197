// Terms as people type and read them: money is in dollars, and its name has no "Micros".
import { formatDollars, parseDollars } from "../billing/money.ts";
import { TERM_NAMES, TERMS, type TermName, type Terms } from "../billing/terms.ts";
import { InputError } from "../support/input-error.ts";

export const labelOf = (name: TermName): string => name.replace(/Micros$/, "");

export function formatTerm(name: TermName, value: Terms[TermName]): string {
  if (typeof value === "number")
    return name.endsWith("Micros") ? formatDollars(value) : String(value);
  return value === null ? "none" : value ? "on" : "off";
}

/** Takes pairs like `sms=0.004`. The action checks each value's range. */
export function parseTerms(pairs: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, label = "", typed] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
      const name = TERM_NAMES.find(
        (one) => labelOf(one).toLowerCase() === label.trim().replaceAll("-", "").toLowerCase(),
      );
      if (!name || typed === undefined) {
        throw new InputError(
          `"${pair}" must be a term, "=" and a value. The terms are: ${TERM_NAMES.map(labelOf).join(", ")}.`,
        );
      }
      return [name, parseValue(name, typed.trim())];
    }),
  );
}

function parseValue(name: TermName, typed: string): unknown {
  if (typed === "plan") return typed;
  if (TERMS[name] === "switch") {
    if (typed === "on" || typed === "off") return typed === "on";
    throw new InputError(`${name} must be on or off.`);
  }
  if (typed === "none") return null;
  if (!name.endsWith("Micros")) return /^\d+$/.test(typed) ? Number(typed) : typed;
  return /^\$?0(\.0+)?$/.test(typed) ? 0 : parseDollars(typed);
}
