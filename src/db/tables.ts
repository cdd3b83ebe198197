import type { GeneratedAlways, Insertable, Selectable } from "kysely";

export type Channel = "sms" | "rcs" | "whatsapp" | "email" | "telegram";
export type MessageType = Channel | "mms";
export type PlanName = "self-hosted" | "starter" | "scale" | "volume";

export type MessageStatus =
  "queued" | "sending" | "sent" | "delivered" | "read" | "failed" | "unknown" | "expired";

export type AttemptOutcome =
  "open" | "unknown" | "unavailable" | "rejected" | "sent" | "undelivered" | "delivered" | "read";

/** What has been posted to the ledger for a message's price. */
export type Owed = "reservation" | "price" | "nothing";
export type LedgerKind = "welcome" | "topup" | "reserve" | "release" | "charge" | "refund";

/** The rows as both engines store them. `migrations.ts` creates them. */
export interface Tables {
  accounts: {
    id: GeneratedAlways<number>;
    public_id: string;
    name: string;
    plan: PlanName;
    /** JSON: the limits that differ from the plan's. */
    limits: string;
    /** The ledger's running totals. */
    balance_micros: number;
    reserved_micros: number;
    /** The rate limit's bucket, in thousandths of a request. */
    rate_millitokens: number;
    rate_refilled_at_ms: number;
    created_at_ms: number;
  };
  credentials: {
    id: string;
    account_id: number;
    secret_hash: string;
    created_at_ms: number;
    revoked_at_ms: number | null;
  };
  senders: {
    id: GeneratedAlways<number>;
    account_id: number;
    channel: Channel;
    address: string;
    /** Provider names in order of preference, joined by commas. */
    route: string;
  };
  idempotency_keys: {
    hash: string;
    fingerprint: string;
    status: number;
    /** JSON: headers that belong to the stored answer. */
    headers: string | null;
    body: string;
    message_id: string | null;
    expires_at_ms: number;
  };
  messages: {
    id: string;
    account_id: number;
    type: MessageType;
    sender: string;
    recipient: string;
    body: string;
    /** JSON, or null for none. */
    media_urls: string | null;
    tags: string | null;
    segments: number;
    price_micros: number;
    owed: Owed;
    status: MessageStatus;
    /** The sender's route, turned so that the provider to try next comes first. */
    route: string;
    due_at_ms: number;
    attempt_count: number;
    error_code: string | null;
    created_at_ms: number;
    updated_at_ms: number;
  };
  message_tags: {
    account_id: number;
    label: string;
    message_id: string;
  };
  attempts: {
    message_id: string;
    number: number;
    provider: string;
    /** Random, from the claim that made it. A claim that rolled back leaves its number to another. */
    claim_token: number;
    outcome: AttemptOutcome;
    provider_ref: string | null;
    error_code: string | null;
    started_at_ms: number;
    lease_until_ms: number;
    updated_at_ms: number;
  };
  ledger: {
    id: GeneratedAlways<number>;
    account_id: number;
    kind: LedgerKind;
    message_id: string | null;
    /** Changes to the account's two totals. */
    balance_micros: number;
    reserved_micros: number;
    created_at_ms: number;
  };
  quota_usage: {
    /** Account, quota and country. */
    id: string;
    resets_at_ms: number;
    used: number;
  };
  sendonce_migrations: {
    version: number;
  };
}

export type TableName = keyof Tables;
export type Row<Table extends TableName> = Selectable<Tables[Table]>;
export type NewRow<Table extends TableName> = Required<Insertable<Tables[Table]>>;

export const PRIMARY_KEYS = {
  accounts: ["id"],
  credentials: ["id"],
  idempotency_keys: ["hash"],
  messages: ["id"],
  attempts: ["message_id", "number"],
  quota_usage: ["id"],
} as const;

/** Tables whose rows change. The ledger is not among them. */
export type MutableTable = keyof typeof PRIMARY_KEYS;

/** A row's primary key, with the columns to set. */
export type RowChange<Table extends MutableTable> = Partial<Row<Table>> &
  Pick<Row<Table>, (typeof PRIMARY_KEYS)[Table][number] & keyof Row<Table>>;
