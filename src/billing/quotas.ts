import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";
import { nextAnniversaryMs } from "./periods.ts";
import type { Limits } from "./plans.ts";

export type Quota = "smsSegments" | "mmsMessages";

/** What one send would take from one quota. */
export interface QuotaUse {
  readonly meterId: string;
  readonly quota: Quota;
  readonly country: string;
  readonly units: number;
}

export interface QuotaExceeded {
  readonly reason: "quota_exceeded";
  readonly quota: Quota;
  readonly country: string;
  readonly limit: number;
  readonly used: number;
  readonly retryAtMs: number;
}

export function quotaUse(
  accountId: number,
  quota: Quota,
  country: string,
  units: number,
): QuotaUse {
  return { meterId: `${accountId}/${quota}/${country}`, quota, country, units };
}

/** The quota meters of one transaction. They count even with no limit, as one may be set later. */
export class Meters {
  readonly #rows: Map<string, Row<"quota_usage">>;

  private constructor(rows: readonly Row<"quota_usage">[]) {
    this.#rows = indexBy(rows, (row) => row.id);
  }

  static async load(reader: Reader, uses: readonly QuotaUse[]): Promise<Meters> {
    const ids = uses.map((use) => use.meterId);
    return new Meters(await reader.rowsBy("quota_usage", "id", ids));
  }

  check(
    account: Row<"accounts">,
    limits: Limits,
    use: QuotaUse,
    nowMs: number,
  ): QuotaExceeded | undefined {
    const { quota, country, units } = use;
    const limit = limits[quota];
    if (limit === null) return undefined;
    const { used, resets_at_ms } = this.#current(account, use, nowMs);
    if (used + units <= limit) return undefined;
    return { reason: "quota_exceeded", quota, country, limit, used, retryAtMs: resets_at_ms };
  }

  count(tx: Transaction, account: Row<"accounts">, use: QuotaUse): void {
    const { id, resets_at_ms, used } = this.#current(account, use, tx.nowMs);
    const row = { id, resets_at_ms, used: used + use.units };
    if (this.#rows.has(id)) tx.update("quota_usage", row);
    else tx.insert("quota_usage", row);
    this.#rows.set(id, row);
  }

  #current(account: Row<"accounts">, { meterId }: QuotaUse, nowMs: number): Row<"quota_usage"> {
    const row = this.#rows.get(meterId);
    if (row && row.resets_at_ms > nowMs) return row;
    return { id: meterId, resets_at_ms: nextAnniversaryMs(account.created_at_ms, nowMs), used: 0 };
  }
}
