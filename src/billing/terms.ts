import { InputError } from "../support/input-error.ts";
import { MICROS_PER_DOLLAR } from "./money.ts";

/** Keeps every sum well inside the integers that JavaScript holds exactly. */
export const MAX_MICROS = 1_000_000_000 * MICROS_PER_DOLLAR;
const MAX_PRICE_MICROS = 1000 * MICROS_PER_DOLLAR;

const number = (least: number, most: number) => ({ least, most, mayBeNone: false as const });
const orNone = (least: number, most: number) => ({ least, most, mayBeNone: true as const });
const PRICE = orNone(0, MAX_PRICE_MICROS);
const LIMIT = orNone(0, 1e9);

/**
 * Everything that a plan decides, and that an account may have negotiated. A name that ends in
 * `Micros` is money. A price of none leaves the channel out of the plan, and a limit of none lifts it.
 */
export const TERMS = {
  /** One segment from an ordinary number. It is also what one credit costs. */
  smsMicros: number(1, MAX_PRICE_MICROS),
  smsTollFreeMicros: PRICE,
  smsShortCodeMicros: PRICE,
  mmsMicros: PRICE,
  mmsTollFreeMicros: PRICE,
  mmsShortCodeMicros: PRICE,
  rcsMicros: PRICE,
  whatsappMicros: PRICE,
  telegramMicros: PRICE,
  emailMicros: PRICE,
  verifyMicros: number(0, MAX_PRICE_MICROS),
  smsPassthroughMicros: number(0, MAX_PRICE_MICROS),
  mmsPassthroughMicros: number(0, MAX_PRICE_MICROS),
  rcsSetupMicros: number(0, MAX_MICROS),

  prepaid: "switch",
  welcomeMicros: number(0, MAX_MICROS),
  maxBalanceMicros: number(0, MAX_MICROS),
  lowBalanceMicros: orNone(0, MAX_MICROS),
  /** A period's end charges what its usage fell short of this. A fee credited to usage is the same. */
  minimumMicros: number(0, MAX_MICROS),
  minimumOnlyIfPaid: "switch",
  /** On joining, one period of this length has no minimum. */
  freeDays: number(0, 366),
  termMonths: number(0, 120),

  requestsPerSecond: orNone(1, 1e9),
  burst: number(1, 1e9),
  smsSegments: LIMIT,
  mmsMessages: LIMIT,
  emailRecipients: LIMIT,
  verifications: LIMIT,
  /** Login codes that nobody has entered, in an hour: in all, and to each block of numbers. */
  codesPerAccount: LIMIT,
  codesPerPrefix: LIMIT,
  credentials: number(1, 1000),
  emailDomains: LIMIT,
  restrictedContent: "switch",
} as const;

export type TermName = keyof typeof TERMS;

export type Terms = {
  readonly [Name in TermName]: (typeof TERMS)[Name] extends "switch"
    ? boolean
    : (typeof TERMS)[Name] extends { mayBeNone: true }
      ? number | null
      : number;
};

export const TERM_NAMES = Object.keys(TERMS) as TermName[];

export function checkTerms(given: Readonly<Record<string, unknown>>): Partial<Terms> {
  for (const [name, value] of Object.entries(given)) {
    const rule = Object.hasOwn(TERMS, name) ? TERMS[name as TermName] : undefined;
    if (!rule) throw new InputError(`${name} is not a term. These are: ${TERM_NAMES.join(", ")}.`);
    if (rule === "switch") {
      if (typeof value !== "boolean") throw new InputError(`${name} must be true or false.`);
    } else if (value === null ? !rule.mayBeNone : !isWholeIn(value, rule.least, rule.most)) {
      const orNone = rule.mayBeNone ? ", or none" : "";
      throw new InputError(
        `${name} must be a whole number from ${rule.least} to ${rule.most}${orNone}.`,
      );
    }
  }
  return given;
}

export const isWholeIn = (value: unknown, least: number, most: number): boolean =>
  typeof value === "number" && Number.isInteger(value) && value >= least && value <= most;
