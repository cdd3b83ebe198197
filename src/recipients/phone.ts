import {
  type CountryCode,
  Metadata,
  type NumberingPlan,
  parsePhoneNumberFromString,
} from "libphonenumber-js";
import metadata from "libphonenumber-js/min/metadata";

interface CallingCode {
  readonly digits: string;
  /** The main country comes first. */
  readonly countries: readonly CountryCode[];
  /** Lengths of a national number that are possible in every one of the countries. */
  readonly lengths: readonly number[];
  /** Matches a national number that may start with a prefix for dialling at home. */
  readonly nationalPrefix: RegExp | undefined;
}

const CALLING_CODES = new Map(
  Object.entries(metadata.country_calling_codes).map(([digits, countries]) => [
    digits,
    describeCallingCode(digits, countries),
  ]),
);

/** Spaces, brackets, dashes, dots, slashes, and the invisible marks that pasting brings along. */
const PUNCTUATION = /[\s\p{Cf}\p{Pd}\u2212()./]/gu;

/**
 * The E.164 form of any usual spelling of a possible international number. Digits with no `+` or
 * `00` before them could belong to several countries, so they are refused.
 */
export function normalisePhone(typed: string): string | undefined {
  if (isPlainE164(typed)) return typed;
  // A number that has been through a float. Without its point it may be someone else's.
  if (/\d{7}\.0\s*$/.test(typed)) return undefined;
  const compact = typed
    .normalize("NFKC")
    .replace(PUNCTUATION, "")
    .replace(/^tel:/i, "")
    .replace(/^00/, "+");
  if (isPlainE164(compact)) return compact;
  if (!/^\+\p{Nd}{1,20}$/u.test(compact)) return undefined;
  const parsed = parsePhoneNumberFromString(compact, { extract: false });
  return parsed?.isPossible() && E164.test(parsed.number) ? parsed.number : undefined;
}

const E164 = /^\+[1-9]\d{4,14}$/;

// Parsing takes 5 to 13 µs, and most callers send numbers that it would leave as they are.
function isPlainE164(text: string): boolean {
  const code = E164.test(text) && callingCodeOf(text);
  if (!code) return false;
  const national = text.slice(1 + code.digits.length);
  return code.lengths.includes(national.length) && !code.nationalPrefix?.test(national);
}

/** SMS pumping walks through ranges, so caps count numbers that differ only in three digits together. */
export const rangeOf = (phone: string): string => phone.slice(0, -3);

const countryByPrefix = new Map<number, string>();

/** The ISO country of an E.164 number, or `001` for a satellite or other worldwide network. */
export function countryOf(phone: string): string {
  const code = callingCodeOf(phone);
  const mainCountry = code?.countries[0] ?? "001";
  if (!code || code.countries.length === 1) return mainCountry;

  // Countries that share a calling code divide it by its next few digits.
  const prefix = phone.slice(0, code.digits === "1" ? 5 : 7);
  const memoKey = Number(prefix) * 100 + phone.length;
  let country = countryByPrefix.get(memoKey);
  if (!country) {
    country = parsePhoneNumberFromString(prefix.padEnd(phone.length, "2"))?.country ?? mainCountry;
    if (countryByPrefix.size >= 50_000) countryByPrefix.clear();
    countryByPrefix.set(memoKey, country);
  }
  return country;
}

/** Like `+372 •••• 0134`. */
export function maskPhone(phone: string): string {
  return `+${callingCodeOf(phone)?.digits ?? ""} •••• ${phone.slice(-4)}`;
}

function callingCodeOf(phone: string): CallingCode | undefined {
  return (
    CALLING_CODES.get(phone.slice(1, 2)) ??
    CALLING_CODES.get(phone.slice(1, 3)) ??
    CALLING_CODES.get(phone.slice(1, 4))
  );
}

function describeCallingCode(digits: string, countries: readonly CountryCode[]): CallingCode {
  const plans = countries.map((country) => {
    const plans = new Metadata();
    plans.selectNumberingPlan(country);
    // The library's typings leave this method out.
    return plans.numberingPlan as NumberingPlan & { nationalPrefixForParsing(): string | 0 };
  });
  const prefix = plans[0]?.nationalPrefixForParsing();
  return {
    digits,
    countries,
    lengths: plans
      .map((plan) => plan.possibleLengths())
      .reduce((shared, lengths) => shared.filter((length) => lengths.includes(length))),
    nationalPrefix: prefix ? new RegExp(`^(?:${prefix})`) : undefined,
  };
}
