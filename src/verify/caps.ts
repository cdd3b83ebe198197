// SMS pumping asks for codes to numbers that earn the attacker a fee, and never enters them.
import type { Meters } from "../billing/meters.ts";
import { termsOf } from "../billing/plans.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { rangeOf } from "../recipients/phone.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../support/clock.ts";

export interface Cap {
  readonly name: "recipient" | "prefix" | "account";
  readonly meterId: string;
  readonly limit: number | null;
  readonly windowMs: number;
}

export interface CapReached {
  readonly reason: "too_many_codes";
  readonly cap: Cap;
  readonly retryAtMs: number;
}

export function capsOf(tx: Transaction, { id, account_id, channel, address }: Contact): Cap[] {
  const { codesPerAccount, codesPerPrefix } = termsOf(tx.account(account_id));
  const caps: Cap[] = [
    { name: "recipient", meterId: `codes/${id}`, limit: 5, windowMs: 10 * MINUTE_MS },
    { name: "recipient", meterId: `codes/day/${id}`, limit: 20, windowMs: DAY_MS },
    {
      name: "account",
      meterId: `${account_id}/codes/${channel}`,
      limit: codesPerAccount,
      windowMs: HOUR_MS,
    },
  ];
  if (channel !== "sms") return caps;
  const meterId = `${account_id}/codes/${rangeOf(address)}`;
  return [...caps, { name: "prefix", meterId, limit: codesPerPrefix, windowMs: HOUR_MS }];
}

export function checkCaps(
  meters: Meters,
  caps: readonly Cap[],
  nowMs: number,
): CapReached | undefined {
  for (const cap of caps) {
    const { used, resets_at_ms } = meters.window(cap.meterId, cap.windowMs, nowMs);
    if (cap.limit !== null && used >= cap.limit) {
      return { reason: "too_many_codes", cap, retryAtMs: resets_at_ms };
    }
  }
  return undefined;
}

export function countCode(tx: Transaction, meters: Meters, caps: readonly Cap[]): void {
  for (const { meterId, windowMs } of caps)
    meters.add(tx, meters.window(meterId, windowMs, tx.nowMs), 1);
}

/** A code that was entered stops counting against the shared caps, so real traffic never meets them. */
export function forgiveCode(
  tx: Transaction,
  meters: Meters,
  caps: readonly Cap[],
  sentAtMs: number,
): void {
  for (const { name, meterId, windowMs } of caps) {
    const meter = name !== "recipient" && meters.running(meterId, tx.nowMs);
    if (meter && meter.resets_at_ms - windowMs <= sentAtMs) meters.add(tx, meter, -1);
  }
}
