import type { GeneratedAlways, Insertable, Selectable } from "kysely";
import type { InboxTables } from "./inbox-tables.ts";
import type { MoneyTables } from "./money-tables.ts";
import type { StatsTables } from "./stats-tables.ts";

export type Channel = "sms" | "rcs" | "whatsapp" | "email" | "telegram";
export type MessageType = Channel | "mms";

/** Why a message exists. `reply` answers a keyword, and `nudge` leads to an update in an inbox. */
export type Purpose = "send" | "verify" | "reply" | "nudge" | "inbound";

export type Api = "send" | "inbox";

/** The ways that a queued message can end without another call. */
export type Halt = "cancelled" | "expired" | "skipped";
/** What an operator can decide about an unknown. */
export type Verdict = "sent" | "failed" | "resend";

export type MessageStatus =
  "queued" | "sending" | "sent" | "delivered" | "read" | "failed" | "unknown" | "received" | Halt;

export type AttemptOutcome =
  "open" | "unknown" | "unavailable" | "rejected" | "sent" | "undelivered" | "delivered" | "read";

/** Facts about the database as a whole. `gap.ts` reads and writes them. */
export type MarkName =
  | ("gap" | "backed_up_at_ms" | "gap_noticed_at_ms" | "identity" | "timeline" | "synchronous")
  | ("pruned_at_ms" | "site_url");

/** The rows as both engines store them. `schema/` creates them. */
export interface Tables extends InboxTables, MoneyTables, StatsTables {
  accounts: {
    id: GeneratedAlways<number>;
    public_id: string;
    name: string;
    plan: string;
    /** JSON: the terms that differ from the plan's. */
    own_terms: string;
    paid: 0 | 1;
    /** As the operator has declared it. */
    restricted_content: 0 | 1;
    rcs_setup_paid: 0 | 1;
    term_ends_at_ms: number | null;
    /** Periods end on its monthly anniversaries. One that starts before it has no minimum. */
    billing_anchor_ms: number;
    /** The open period, from 1, and what messages and login codes have cost in it. */
    period: number;
    period_starts_at_ms: number;
    period_ends_at_ms: number;
    usage_micros: number;
    /** The ledger's running totals. */
    balance_micros: number;
    reserved_micros: number;
    /** Queued, or on the wire. */
    unsent_messages: number;
    /** The rate limit's bucket, in thousandths of a request. */
    rate_millitokens: number;
    rate_refilled_at_ms: number;
    requires_key: 0 | 1;
    /** Zero when the repeat guard is off. */
    repeat_window_ms: number;
    /** JSON: the `InboxSettings` that differ from the defaults. */
    inbox_settings: string;
    paused_at_ms: number | null;
    /** A message accepted later than this has been checked against every opt-out. */
    last_opt_out_at_ms: number;
    created_at_ms: number;
  };
  credentials: {
    id: string;
    account_id: number;
    secret_hash: string;
    name: string;
    masked_secret: string;
    /** JSON, or null for all. */
    permissions: string | null;
    /** The credential that made it through the API. Revoking that revokes this, unless detached. */
    minted_by: string | null;
    detached: 0 | 1;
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
    profile_id: number | null;
  };
  /** Replies to a removed sender, a STOP among them, still belong to its last account. */
  former_senders: {
    address: string;
    channel: Channel;
    account_id: number;
    route: string;
  };
  messaging_profiles: {
    id: GeneratedAlways<number>;
    account_id: number;
    name: string;
    /** JSON: `ProfileRules`. */
    rules: string;
  };
  provider_pauses: {
    provider: string;
    paused_at_ms: number;
  };
  idempotency_keys: {
    hash: string;
    account_id: number;
    /** Null once erased: the key then replays for any request. */
    fingerprint: string | null;
    status: number;
    /** JSON: headers that belong to the stored answer. */
    headers: string | null;
    body: string;
    message_id: string | null;
    /** What the request set going, which each replay saves. */
    queued_messages: number;
    reserved_micros: number;
    expires_at_ms: number;
  };
  /** What a stored answer names, beyond the message made under its key, so that erasure finds it. */
  key_mentions: {
    item_id: string;
    key_hash: string;
    expires_at_ms: number;
  };
  messages: {
    id: string;
    account_id: number;
    type: MessageType;
    purpose: Purpose;
    sender: string;
    /** An email's first. Empty once erased. */
    recipient: string;
    /** An SMS's segments, an email's recipients, or else one. */
    units: number;
    /** For all of its units. */
    price_micros: number;
    /** What the ledger holds for it. */
    charged_micros: number;
    reserved_micros: number;
    status: MessageStatus;
    /** The sender's route, turned so that the provider to try next comes first. */
    route: string;
    due_at_ms: number;
    expires_at_ms: number;
    attempt_count: number;
    /** Set by its claim. Any other change to it or its attempts must clear this: see `TrackedMessage.reload`. */
    claim_token: number | null;
    error_code: string | null;
    profile_id: number | null;
    /** The key that it was accepted under, so that the audit can tell if one is lost or reused. */
    key_hash: string | null;
    /** Who asked for it. Null for what the gateway sends by itself. */
    credential_id: string | null;
    /** What a nudge leads to, until that is erased. */
    update_id: string | null;
    created_at_ms: number;
    updated_at_ms: number;
    body: string;
    /** JSON, or null for none. */
    extras: string | null;
    tags: string | null;
  };
  message_tags: {
    account_id: number;
    label: string;
    message_id: string;
  };
  /** An email's recipients after the first, so that history finds it by any of them. */
  further_recipients: {
    account_id: number;
    address: string;
    message_id: string;
  };
  /** For the repeat guard: the latest message with each text and recipient. */
  recent_texts: {
    hash: string;
    message_id: string;
  };
  /** A row for each recipient that the call named. */
  attempts: {
    message_id: string;
    number: number;
    recipient_index: number;
    provider: string;
    /** Random, from the latest claim. A claim that rolled back leaves its number to another. */
    claim_token: number;
    outcome: AttemptOutcome;
    provider_ref: string | null;
    error_code: string | null;
    /** Those that receipts have given, joined by commas. */
    signals: string | null;
    /** Set when the provider drops repeats of this attempt. */
    replay_scope: string | null;
    replay_at_ms: number | null;
    started_at_ms: number;
    lease_until_ms: number;
    updated_at_ms: number;
  };
  /** What was decided for a recipient other than by a provider. Append-only. */
  rulings: {
    message_id: string;
    number: number;
    recipient_index: number;
    /** The message's attempt count at the time. A later attempt leaves the ruling behind. */
    after_attempt: number;
    kind: Halt | Verdict;
    code: string | null;
    decided_by: string | null;
    note: string | null;
    created_at_ms: number;
  };
  opt_outs: {
    /** A keyed hash of account, channel and address. */
    id: string;
    account_id: number;
    /** `inbox`: every nudge to an email address, on whatever channel. */
    channel: Channel | "inbox";
    /** Empty once erased. */
    address: string;
    /** `blocked`: a setting in the person's app or at the provider, where `stop` is a word that they typed. */
    reason: "stop" | "blocked" | "bounced" | "complained" | "operator" | "unsubscribed" | "erased";
    since_ms: number;
    lifted_at_ms: number | null;
  };
  verifications: {
    id: string;
    account_id: number;
    channel: "sms" | "email" | "telegram";
    recipient: string;
    /** As `opt_outs.id`. */
    recipient_id: string;
    code: string;
    status: "pending" | "verified" | "failed";
    checks: number;
    sandbox: 0 | 1;
    price_micros: number;
    /** The latest that carried the code. */
    message_id: string;
    sent_at_ms: number;
    created_at_ms: number;
    expires_at_ms: number;
  };
  verify_templates: {
    id: string;
    account_id: number;
    channel: "sms" | "email";
    name: string;
    subject: string | null;
    body_type: "text" | "html";
    body: string;
  };
  webhook_endpoints: {
    id: string;
    account_id: number;
    /** Whose events it gets, and so their envelope and signature. */
    api: Api;
    /** Set on a profile's endpoint, which hears only of that profile's messages. */
    profile_id: number | null;
    url: string;
    failover_url: string | null;
    secret: string;
    /** JSON. Empty for all. */
    event_types: string;
    description: string;
    /** Deliveries given up on since the last success. */
    failures_in_a_row: number;
    disabled: 0 | 1;
    /** By the operator. Its events wait. */
    paused: 0 | 1;
    last_success_at_ms: number | null;
    last_error: string | null;
    created_at_ms: number;
  };
  webhook_deliveries: {
    endpoint_id: string;
    event_id: string;
    event_type: string;
    /** What the event is about. */
    subject_id: string;
    status: "pending" | "delivered" | "failed";
    due_at_ms: number;
    /** Since it was made or replayed. */
    failures: number;
    /** JSON: the latest tries. */
    tries: string;
    created_at_ms: number;
    body: string;
  };
  admin_tokens: {
    id: string;
    name: string;
    read_only: 0 | 1;
    secret_hash: string;
    created_at_ms: number;
    expires_at_ms: number | null;
  };
  admin_sessions: {
    /** The hash of its cookie. */
    id: string;
    token_id: string;
    expires_at_ms: number;
  };
  admin_log: {
    id: string;
    actor: string;
    action: string;
    /** JSON, with no recipient's address in it. */
    input: string;
    /** One that stays `started` was cut off, and may or may not have been done. */
    outcome: "started" | "done" | "refused";
    created_at_ms: number;
  };
  marks: {
    name: MarkName;
    value: string;
  };
  secrets: {
    name: "hashing_key";
    value: string;
  };
  sendonce_migrations: {
    version: number;
  };
}

export type TableName = keyof Tables;
export type Row<Table extends TableName> = Selectable<Tables[Table]>;
export type NewRow<Table extends TableName> = Required<Insertable<Tables[Table]>>;

/** With its plan's row, if the operator has made or edited that plan. */
export type Account = Row<"accounts"> & { plan_terms: string | null };

export const PRIMARY_KEYS = {
  admin_log: ["id"],
  accounts: ["id"],
  credentials: ["id"],
  senders: ["id"],
  idempotency_keys: ["hash"],
  messages: ["id"],
  recent_texts: ["hash"],
  attempts: ["message_id", "number", "recipient_index"],
  meters: ["id"],
  opt_outs: ["id"],
  verifications: ["id"],
  verify_templates: ["id"],
  updates: ["id"],
  recipients: ["id"],
  webhook_endpoints: ["id"],
  webhook_deliveries: ["endpoint_id", "event_id"],
} as const;

/** Tables whose rows change. The ledger and the rulings are not among them. */
export type MutableTable = keyof typeof PRIMARY_KEYS;

/** A row's primary key, with the columns to set. */
export type RowChange<Table extends MutableTable> = Partial<Row<Table>> &
  Pick<Row<Table>, (typeof PRIMARY_KEYS)[Table][number] & keyof Row<Table>>;
