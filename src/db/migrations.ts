import { randomBytes } from "node:crypto";
import type { Dialect } from "./engine.ts";

type Migration = (dialect: Dialect) => readonly string[];

/** Kept by `sqlite/key-index.ts`. */
const SQLITE_KEY_INDEX = [
  "create table key_index (hash text primary key, key_id integer not null) strict, without rowid",
  "create table key_index_progress (slice text primary key, key_id integer not null) strict",
  `create trigger key_unindexed after delete on idempotency_keys
    begin delete from key_index where hash = old.hash and key_id = old.id; end`,
];

// The busy tables have no foreign keys, which would cost a look-up a row. `audit` finds orphans.
const initialSchema: Migration = ({
  name,
  lineage,
  types: { serialKey, integer, text, ...options },
}) => [
  `create table sendonce_migrations (version ${integer} primary key) ${options.tableOptions}`,

  `create table secrets (name ${text} primary key, value ${text} not null) ${options.tableOptions}`,
  `insert into secrets values ('hashing_key', '${randomBytes(18).toString("base64url")}')`,

  `create table marks (name ${text} primary key, value ${text} not null) ${options.tableOptions}`,
  ...Object.entries(lineage ?? {}).map(
    ([mark, value]) => `insert into marks select '${mark}', ${value}`,
  ),

  `create table admin_tokens (
    id ${text} primary key,
    name ${text} not null,
    read_only ${integer} not null,
    secret_hash ${text} not null unique,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table admin_log (
    id ${text} primary key,
    actor ${text} not null,
    action ${text} not null,
    input ${text} not null,
    outcome ${text} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table plans (name ${text} primary key, terms ${text} not null) ${options.tableOptions}`,

  `create table accounts (
    id ${serialKey},
    public_id ${text} not null unique,
    name ${text} not null unique,
    plan ${text} not null,
    own_terms ${text} not null,
    paid ${integer} not null,
    restricted_content ${integer} not null,
    rcs_setup_paid ${integer} not null,
    term_ends_at_ms ${integer},
    billing_anchor_ms ${integer} not null,
    period ${integer} not null,
    period_starts_at_ms ${integer} not null,
    period_ends_at_ms ${integer} not null,
    usage_micros ${integer} not null,
    balance_micros ${integer} not null,
    reserved_micros ${integer} not null,
    rate_millitokens ${integer} not null,
    rate_refilled_at_ms ${integer} not null,
    requires_key ${integer} not null,
    repeat_window_ms ${integer} not null,
    inbox_settings ${text} not null,
    paused_at_ms ${integer},
    last_opt_out_at_ms ${integer} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table credentials (
    id ${text} primary key,
    account_id ${integer} not null references accounts,
    secret_hash ${text} not null unique,
    name ${text} not null,
    masked_secret ${text} not null,
    permissions ${text},
    minted_by ${text},
    detached ${integer} not null,
    created_at_ms ${integer} not null,
    revoked_at_ms ${integer}
  ) ${options.tableOptions}`,
  "create index credentials_account on credentials (account_id)",

  `create table messaging_profiles (
    id ${serialKey},
    account_id ${integer} not null references accounts,
    name ${text} not null,
    rules ${text} not null,
    unique (account_id, name)
  ) ${options.tableOptions}`,

  `create table senders (
    id ${serialKey},
    account_id ${integer} not null references accounts,
    channel ${text} not null,
    address ${text} not null,
    route ${text} not null,
    profile_id ${integer} references messaging_profiles,
    unique (address, channel, account_id)
  ) ${options.tableOptions}`,
  "create unique index senders_one_owner on senders (channel, address) where route <> 'sandbox'",
  "create index senders_account on senders (account_id)",

  `create table former_senders (
    address ${text} not null,
    channel ${text} not null,
    account_id ${integer} not null references accounts,
    route ${text} not null,
    primary key (address, channel)
  ) ${options.clusteredTableOptions}`,

  `create table provider_pauses (
    provider ${text} primary key,
    paused_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table idempotency_keys (
    ${name === "sqlite" ? "id integer primary key autoincrement, hash text not null" : `hash ${text} primary key`},
    account_id ${integer} not null,
    fingerprint ${text},
    status ${integer} not null,
    headers ${text},
    body ${text} not null,
    message_id ${text},
    expires_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  "create index idempotency_keys_expiry on idempotency_keys (expires_at_ms)",
  ...(name === "sqlite" ? SQLITE_KEY_INDEX : []),

  `create table key_mentions (
    item_id ${text} not null,
    key_hash ${text} not null,
    expires_at_ms ${integer} not null,
    primary key (item_id, key_hash, expires_at_ms)
  ) ${options.clusteredTableOptions}`,

  `create table messages (
    id ${text} primary key,
    account_id ${integer} not null,
    type ${text} not null,
    purpose ${text} not null,
    sender ${text} not null,
    recipient ${text} not null,
    units ${integer} not null,
    price_micros ${integer} not null,
    charged_micros ${integer} not null,
    reserved_micros ${integer} not null,
    status ${text} not null,
    route ${text} not null,
    due_at_ms ${integer} not null,
    expires_at_ms ${integer} not null,
    attempt_count ${integer} not null,
    error_code ${text},
    profile_id ${integer},
    key_hash ${text},
    update_id ${text},
    created_at_ms ${integer} not null,
    updated_at_ms ${integer} not null,
    body ${text} not null,
    extras ${text},
    tags ${text}
  ) ${options.tableOptions}`,
  // It carries the expiry, so that the sweep reads this alone and sends keep up no second index.
  `create index messages_queue on messages (route, account_id, purpose, due_at_ms, expires_at_ms)
    where status = 'queued'`,
  // It carries the recipient, so that a search reads this alone. An index that began with the
  // recipient would cost every send a write to a random page.
  "create index messages_history on messages (account_id, id, purpose, recipient)",
  "create index messages_update on messages (update_id) where update_id is not null",
  `create index messages_in_doubt on messages (id)
    where status = 'unknown' or (status in ('queued', 'sending') and units > 1 and type = 'email')`,

  `create table message_tags (
    account_id ${integer} not null,
    label ${text} not null,
    message_id ${text} not null,
    primary key (account_id, label, message_id)
  ) ${options.clusteredTableOptions}`,

  `create table further_recipients (
    account_id ${integer} not null,
    address ${text} not null,
    message_id ${text} not null,
    primary key (account_id, address, message_id)
  ) ${options.clusteredTableOptions}`,

  `create table recent_texts (
    hash ${text} primary key,
    message_id ${text} not null
  ) ${options.clusteredTableOptions}`,
  "create index recent_texts_message on recent_texts (message_id)",

  `create table attempts (
    message_id ${text} not null,
    number ${integer} not null,
    recipient_index ${integer} not null,
    provider ${text} not null,
    claim_token ${integer} not null,
    outcome ${text} not null,
    provider_ref ${text},
    error_code ${text},
    signals ${text},
    replay_scope ${text},
    replay_at_ms ${integer},
    started_at_ms ${integer} not null,
    lease_until_ms ${integer} not null,
    updated_at_ms ${integer} not null,
    primary key (message_id, number, recipient_index)
  ) ${options.clusteredTableOptions}`,
  "create index attempts_open on attempts (lease_until_ms) where outcome = 'open'",
  "create index attempts_replay on attempts (replay_at_ms) where replay_at_ms is not null",

  `create table rulings (
    message_id ${text} not null,
    number ${integer} not null,
    recipient_index ${integer} not null,
    after_attempt ${integer} not null,
    kind ${text} not null,
    code ${text},
    decided_by ${text},
    note ${text},
    created_at_ms ${integer} not null,
    primary key (message_id, number)
  ) ${options.clusteredTableOptions}`,

  `create table ledger (
    id ${serialKey},
    account_id ${integer} not null,
    period ${integer} not null,
    kind ${text} not null,
    line ${text} not null,
    item_id ${text},
    balance_micros ${integer} not null,
    reserved_micros ${integer} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table periods (
    account_id ${integer} not null references accounts,
    period ${integer} not null,
    plan ${text} not null,
    starts_at_ms ${integer} not null,
    ends_at_ms ${integer} not null,
    closing_micros ${integer} not null,
    primary key (account_id, period)
  ) ${options.clusteredTableOptions}`,

  `create table period_totals (
    account_id ${integer} not null,
    period ${integer} not null,
    line ${text} not null,
    quantity ${integer} not null,
    micros ${integer} not null,
    folded_micros ${integer} not null,
    folded_reserved_micros ${integer} not null,
    primary key (account_id, period, line)
  ) ${options.clusteredTableOptions}`,

  `create table meters (
    id ${text} primary key,
    resets_at_ms ${integer} not null,
    used ${integer} not null
  ) ${options.clusteredTableOptions}`,

  `create table opt_outs (
    id ${text} primary key,
    account_id ${integer} not null,
    channel ${text} not null,
    address ${text} not null,
    reason ${text} not null,
    since_ms ${integer} not null,
    lifted_at_ms ${integer}
  ) ${options.clusteredTableOptions}`,

  `create table verifications (
    id ${text} primary key,
    account_id ${integer} not null,
    channel ${text} not null,
    recipient ${text} not null,
    recipient_id ${text} not null,
    code ${text} not null,
    status ${text} not null,
    checks ${integer} not null,
    sandbox ${integer} not null,
    price_micros ${integer} not null,
    message_id ${text} not null,
    sent_at_ms ${integer} not null,
    created_at_ms ${integer} not null,
    expires_at_ms ${integer} not null
  ) ${options.tableOptions}`,
  "create index verifications_recipient on verifications (recipient_id)",

  `create table verify_templates (
    id ${text} primary key,
    account_id ${integer} not null references accounts,
    channel ${text} not null,
    name ${text} not null,
    subject ${text},
    body_type ${text} not null,
    body ${text} not null
  ) ${options.tableOptions}`,
  "create index verify_templates_account on verify_templates (account_id)",

  `create table updates (
    id ${text} primary key,
    account_id ${integer} not null,
    recipient_id ${text} not null,
    recipient_email ${text} not null,
    kind ${text} not null,
    status ${text} not null,
    match_hash ${text},
    subject ${text} not null,
    reference ${text},
    order_status ${text},
    revision ${integer} not null,
    seen_revision ${integer} not null,
    opened_at_ms ${integer},
    email_skip_reason ${text},
    email_skipped_at_ms ${integer},
    sms_skip_reason ${text},
    sms_skipped_at_ms ${integer},
    armed ${text},
    follow_up_at_ms ${integer},
    created_at_ms ${integer} not null,
    updated_at_ms ${integer} not null,
    body ${text} not null
  ) ${options.tableOptions}`,
  "create index updates_account on updates (account_id, id)",
  "create index updates_recipient on updates (recipient_id, id)",
  // This and `phone_id` are kept unique by the account's lock. A group's inserts come before its
  // updates, so a unique index would refuse a value that changes hands within one.
  "create index updates_match on updates (match_hash) where match_hash is not null",
  "create index updates_follow_up on updates (follow_up_at_ms) where follow_up_at_ms is not null",

  `create table recipients (
    id ${text} primary key,
    account_id ${integer} not null,
    email ${text} not null,
    phone ${text},
    phone_id ${text},
    former_phones ${text} not null,
    phone_changed_at_ms ${integer},
    sms_consent_at_ms ${integer},
    sms_consent_source ${text},
    whatsapp_consent_at_ms ${integer},
    whatsapp_consent_source ${text},
    whatsapp_unreachable_at_ms ${integer},
    whatsapp_erased_at_ms ${integer}
  ) ${options.tableOptions}`,
  "create index recipients_phone on recipients (phone_id) where phone_id is not null",

  `create table webhook_endpoints (
    id ${text} primary key,
    account_id ${integer} not null references accounts,
    api ${text} not null,
    profile_id ${integer} unique references messaging_profiles,
    url ${text} not null,
    failover_url ${text},
    secret ${text} not null,
    event_types ${text} not null,
    description ${text} not null,
    failures_in_a_row ${integer} not null,
    disabled ${integer} not null,
    last_success_at_ms ${integer},
    last_error ${text},
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,
  "create index webhook_endpoints_account on webhook_endpoints (account_id)",

  `create table webhook_deliveries (
    endpoint_id ${text} not null,
    event_id ${text} not null,
    event_type ${text} not null,
    subject_id ${text} not null,
    status ${text} not null,
    due_at_ms ${integer} not null,
    failures ${integer} not null,
    tries ${text} not null,
    created_at_ms ${integer} not null,
    body ${text} not null,
    primary key (endpoint_id, event_id)
  ) ${options.tableOptions}`,
  `create index webhook_deliveries_due on webhook_deliveries (endpoint_id, due_at_ms, event_id)
    where status = 'pending'`,
  "create index webhook_deliveries_subject on webhook_deliveries (subject_id)",
];

/** Append only: a migration that has been released never changes. */
export const MIGRATIONS: readonly Migration[] = [initialSchema];
