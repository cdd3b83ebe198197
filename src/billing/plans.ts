import type { MessageType, PlanName, Row } from "../db/tables.ts";
import { MICROS_PER_DOLLAR } from "./money.ts";

export type RouteType = "10dlc" | "tollFree" | "shortCode";
type Price = number | Record<RouteType, number>;

/** Null means no limit. Quotas are for each destination country and month. */
export interface Limits {
  readonly requestsPerSecond: number | null;
  readonly burst: number;
  readonly smsSegments: number | null;
  readonly mmsMessages: number | null;
  /** Login codes that nobody has entered, in an hour: in all, and to each block of numbers. */
  readonly codesPerAccount: number | null;
  readonly codesPerPrefix: number | null;
}

export interface Plan {
  /** Micro-dollars for a message's unit. A type with no price is not in the plan. */
  readonly prices: Partial<Record<MessageType, Price>> & { readonly sms: Price };
  /** For each verification that succeeds. */
  readonly verifyMicros: number;
  /** Whether a send needs the balance to cover it. */
  readonly prepaid: boolean;
  readonly welcomeMicros: number;
  readonly maxBalanceMicros: number;
  readonly limits: Limits;
}

const RATE_CARD: Omit<Plan, "prepaid" | "limits"> = {
  prices: {
    sms: { "10dlc": 4500, tollFree: 5500, shortCode: 7000 },
    mms: { "10dlc": 13_500, tollFree: 16_000, shortCode: 18_000 },
    rcs: 13_500,
    whatsapp: 4500,
    telegram: 4500,
    email: 200,
  },
  verifyMicros: 35_000,
  welcomeMicros: 0,
  // Keeps every sum well inside the integers that JavaScript holds exactly.
  maxBalanceMicros: 1_000_000_000 * MICROS_PER_DOLLAR,
};

/** The caps on login codes guard against SMS pumping, so every plan has them. */
const BASE_LIMITS: Limits = {
  requestsPerSecond: null,
  burst: 200,
  smsSegments: null,
  mmsMessages: null,
  codesPerAccount: 1000,
  codesPerPrefix: 30,
};

export const PLANS: Readonly<Record<PlanName, Plan>> = {
  "self-hosted": {
    ...RATE_CARD,
    prepaid: false,
    limits: BASE_LIMITS,
  },
  starter: {
    prices: { sms: 6500, whatsapp: 6500, email: 1000 },
    verifyMicros: RATE_CARD.verifyMicros,
    prepaid: true,
    welcomeMicros: 25 * MICROS_PER_DOLLAR,
    maxBalanceMicros: 500 * MICROS_PER_DOLLAR,
    limits: { ...BASE_LIMITS, requestsPerSecond: 100, smsSegments: 100_000 },
  },
  scale: {
    ...RATE_CARD,
    prepaid: true,
    limits: {
      ...BASE_LIMITS,
      requestsPerSecond: 1000,
      burst: 2000,
      smsSegments: 10_000_000,
      mmsMessages: 1_000_000,
    },
  },
  volume: {
    ...RATE_CARD,
    prepaid: true,
    limits: { ...BASE_LIMITS, requestsPerSecond: 10_000, burst: 20_000 },
  },
};

export const PLAN_NAMES = Object.keys(PLANS) as PlanName[];

export function limitsOf(account: Pick<Row<"accounts">, "plan" | "limits">): Limits {
  const { limits } = PLANS[account.plan];
  return account.limits === "{}" ? limits : { ...limits, ...JSON.parse(account.limits) };
}

/** Nothing if the plan does not include the type. */
export function unitPrice(plan: PlanName, type: MessageType, sender: string): number | undefined {
  const price = PLANS[plan].prices[type];
  return typeof price === "object" ? price[routeTypeOf(sender)] : price;
}

function routeTypeOf(sender: string): RouteType {
  if (/^\d+$/.test(sender)) return "shortCode";
  return /^\+18(00|33|44|55|66|77|88)/.test(sender) ? "tollFree" : "10dlc";
}
