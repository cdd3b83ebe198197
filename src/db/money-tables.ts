import type { GeneratedAlways } from "kysely";

export type LedgerKind = "welcome" | "topup" | "fee" | "reserve" | "release" | "charge" | "refund";

/** Where an entry shows on a statement. */
export type LedgerLine =
  | ("sms" | "mms" | "rcs" | "whatsapp" | "email" | "telegram" | "verify")
  | ("welcome" | "topup" | "minimum" | "rcs_setup" | "brand_fee" | "campaign_fee" | "number_fee");

export interface MoneyTables {
  /** The plans that the operator has made or edited. */
  plans: {
    name: string;
    /** JSON: `Terms`. */
    terms: string;
  };
  ledger: {
    id: GeneratedAlways<number>;
    account_id: number;
    period: number;
    kind: LedgerKind;
    line: LedgerLine;
    /** The message or verification that it pays for. */
    item_id: string | null;
    /** Changes to the account's two totals. */
    balance_micros: number;
    reserved_micros: number;
    created_at_ms: number;
  };
  /** Counters that start again: quotas, and caps on login codes and replies. */
  meters: {
    id: string;
    resets_at_ms: number;
    used: number;
  };
  /** The closed ones. The open one is in the account's row. */
  periods: {
    account_id: number;
    period: number;
    plan: string;
    starts_at_ms: number;
    ends_at_ms: number;
    closing_micros: number;
  };
  /** The ledger's running totals for each line of each statement. */
  period_totals: {
    account_id: number;
    period: number;
    line: LedgerLine;
    quantity: number;
    micros: number;
    /** The sums of those entries that retention has removed. */
    folded_micros: number;
    folded_reserved_micros: number;
  };
}
