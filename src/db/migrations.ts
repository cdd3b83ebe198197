import type { Dialect } from "./engine.ts";

type Migration = (dialect: Dialect) => readonly string[];

/** Kept by `sqlite/key-index.ts`. */
const SQLITE_KEY_INDEX = [
  "create table key_index (hash text primary key, key_id integer not null) strict, without rowid",
  "create table key_index_progress (slice text primary key, key_id integer not null) strict",
];

// The busy tables have no foreign keys, which would cost a look-up a row. `audit` finds orphans.
const initialSchema: Migration = ({ name, types: { serialKey, integer, text, ...options } }) => [
  `create table sendonce_migrations (version ${integer} primary key) ${options.tableOptions}`,

  `create table accounts (
    id ${serialKey},
    public_id ${text} not null unique,
    name ${text} not null unique,
    plan ${text} not null,
    limits ${text} not null,
    balance_micros ${integer} not null,
    reserved_micros ${integer} not null,
    rate_millitokens ${integer} not null,
    rate_refilled_at_ms ${integer} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table credentials (
    id ${text} primary key,
    account_id ${integer} not null references accounts,
    secret_hash ${text} not null unique,
    created_at_ms ${integer} not null,
    revoked_at_ms ${integer}
  ) ${options.tableOptions}`,

  `create table senders (
    id ${serialKey},
    account_id ${integer} not null references accounts,
    channel ${text} not null,
    address ${text} not null,
    route ${text} not null,
    unique (address, channel, account_id)
  ) ${options.tableOptions}`,
  "create unique index senders_one_owner on senders (channel, address) where route <> 'sandbox'",

  `create table idempotency_keys (
    ${name === "sqlite" ? "id integer primary key autoincrement, hash text not null" : `hash ${text} primary key`},
    fingerprint ${text} not null,
    status ${integer} not null,
    headers ${text},
    body ${text} not null,
    message_id ${text},
    expires_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  ...(name === "sqlite" ? SQLITE_KEY_INDEX : []),

  `create table messages (
    id ${text} primary key,
    account_id ${integer} not null,
    type ${text} not null,
    sender ${text} not null,
    recipient ${text} not null,
    segments ${integer} not null,
    price_micros ${integer} not null,
    owed ${text} not null,
    status ${text} not null,
    route ${text} not null,
    due_at_ms ${integer} not null,
    attempt_count ${integer} not null,
    error_code ${text},
    created_at_ms ${integer} not null,
    updated_at_ms ${integer} not null,
    body ${text} not null,
    media_urls ${text},
    tags ${text}
  ) ${options.tableOptions}`,
  `create index messages_queue on messages (route, account_id, due_at_ms)
    where status = 'queued'`,
  // It carries the recipient, so that a search reads this alone. An index that began with the
  // recipient would cost every send a write to a random page.
  "create index messages_history on messages (account_id, id, recipient)",

  `create table message_tags (
    account_id ${integer} not null,
    label ${text} not null,
    message_id ${text} not null,
    primary key (account_id, label, message_id)
  ) ${options.clusteredTableOptions}`,

  `create table attempts (
    message_id ${text} not null,
    number ${integer} not null,
    provider ${text} not null,
    claim_token ${integer} not null,
    outcome ${text} not null,
    provider_ref ${text},
    error_code ${text},
    started_at_ms ${integer} not null,
    lease_until_ms ${integer} not null,
    updated_at_ms ${integer} not null,
    primary key (message_id, number)
  ) ${options.clusteredTableOptions}`,
  "create index attempts_open on attempts (lease_until_ms) where outcome = 'open'",

  `create table ledger (
    id ${serialKey},
    account_id ${integer} not null,
    kind ${text} not null,
    message_id ${text},
    balance_micros ${integer} not null,
    reserved_micros ${integer} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,

  `create table quota_usage (
    id ${text} primary key,
    resets_at_ms ${integer} not null,
    used ${integer} not null
  ) ${options.clusteredTableOptions}`,
];

/** Append only: a migration that has been released never changes. */
export const MIGRATIONS: readonly Migration[] = [initialSchema];
