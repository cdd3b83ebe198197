import type { MessageType, PlanName, Row } from "../db/tables.ts";
import { MICROS_PER_DOLLAR } from "./money.ts";

export type RouteType = "10dlc" | "tollFree" | "shortCode";

/** Null means no limit. Quotas are for each destination country and month. */
export interface Limits {
  readonly requestsPerSecond: number | null;
  readonly burst: number;
  readonly smsSegments: number | null;
  readonly mmsMessages: number | null;
}

export interface Plan {
  /** Micro-dollars for an SMS segment or an MMS. A type with no price is not in the plan. */
  readonly prices: Partial<Record<MessageType, Record<RouteType, number>>>;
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
  },
  welcomeMicros: 0,
  // Keeps every sum well inside the integers that JavaScript holds exactly.
  maxBalanceMicros: 1_000_000_000 * MICROS_PER_DOLLAR,
};

export const PLANS: Readonly<Record<PlanName, Plan>> = {
  "self-hosted": {
    ...RATE_CARD,
    prepaid: false,
    limits: { requestsPerSecond: null, burst: 200, smsSegments: null, mmsMessages: null },
  },
  starter: {
    prices: { sms: { "10dlc": 6500, tollFree: 6500, shortCode: 6500 } },
    prepaid: true,
    welcomeMicros: 25 * MICROS_PER_DOLLAR,
    maxBalanceMicros: 500 * MICROS_PER_DOLLAR,
    limits: { requestsPerSecond: 100, burst: 200, smsSegments: 100_000, mmsMessages: null },
  },
  scale: {
    ...RATE_CARD,
    prepaid: true,
    limits: {
      requestsPerSecond: 1000,
      burst: 2000,
      smsSegments: 10_000_000,
      mmsMessages: 1_000_000,
    },
  },
  volume: {
    ...RATE_CARD,
    prepaid: true,
    limits: { requestsPerSecond: 10_000, burst: 20_000, smsSegments: null, mmsMessages: null },
  },
};

export const PLAN_NAMES = Object.keys(PLANS) as PlanName[];

export function limitsOf(account: Pick<Row<"accounts">, "plan" | "limits">): Limits {
  const { limits } = PLANS[account.plan];
  return account.limits === "{}" ? limits : { ...limits, ...JSON.parse(account.limits) };
}

export function routeTypeOf(sender: string): RouteType {
  if (/^\d+$/.test(sender)) return "shortCode";
  return /^\+18(00|33|44|55|66|77|88)/.test(sender) ? "tollFree" : "10dlc";
}
