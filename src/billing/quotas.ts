import type { Row } from "../db/tables.ts";
import { nextAnniversaryMs } from "./calendar.ts";
import type { Meter, Meters } from "./meters.ts";
import type { Terms } from "./terms.ts";

type Quota = "smsSegments" | "mmsMessages" | "emailRecipients" | "verifications";

/** What one send would take from one quota. */
export interface QuotaUse {
  readonly meterId: string;
  readonly quota: Quota;
  readonly country: string | undefined;
  readonly units: number;
}

export interface QuotaExceeded {
  readonly reason: "quota_exceeded";
  readonly quota: Quota;
  readonly country: string | undefined;
  readonly limit: number;
  readonly used: number;
  readonly retryAtMs: number;
}

export function quotaUse(
  accountId: number,
  quota: Quota,
  country: string | undefined,
  units: number,
): QuotaUse {
  return { meterId: `${accountId}/${quota}/${country ?? ""}`, quota, country, units };
}

/** It counts even with no limit, as one may be set later. */
export function quotaMeter(
  meters: Meters,
  account: Row<"accounts">,
  { meterId: id }: QuotaUse,
  nowMs: number,
): Meter {
  const running = meters.running(id, nowMs);
  return (
    running ?? { id, resets_at_ms: nextAnniversaryMs(account.billing_anchor_ms, nowMs), used: 0 }
  );
}

export function checkQuota(meter: Meter, terms: Terms, use: QuotaUse): QuotaExceeded | undefined {
  const { quota, country, units } = use;
  const { used, resets_at_ms } = meter;
  const limit = terms[quota];
  if (limit === null || used + units <= limit) return undefined;
  return { reason: "quota_exceeded", quota, country, limit, used, retryAtMs: resets_at_ms };
}
