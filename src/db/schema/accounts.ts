import type { Migration } from "../engine.ts";

export const accounts: Migration = ({ types: { serialKey, integer, text, ...options } }) => [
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
    unsent_messages ${integer} not null,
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
];
