import type { Migration } from "../engine.ts";

export const stats: Migration = ({ types: { integer, text, ...options } }) => [
  `create table message_stats (
    hour_ms ${integer} not null,
    account_id ${integer} not null,
    accepted ${integer} not null,
    sent ${integer} not null,
    delivered ${integer} not null,
    failed ${integer} not null,
    unknown ${integer} not null,
    stopped ${integer} not null,
    sandbox ${integer} not null,
    timed ${integer} not null,
    wait_ms ${integer} not null,
    spend_micros ${integer} not null,
    primary key (hour_ms, account_id)
  ) ${options.clusteredTableOptions}`,

  `create table caller_stats (
    hour_ms ${integer} not null,
    account_id ${integer} not null,
    credential_id ${text} not null,
    prevented ${integer} not null,
    saved_micros ${integer} not null,
    unkeyed ${integer} not null,
    conflicts ${integer} not null,
    repeats ${integer} not null,
    primary key (hour_ms, account_id, credential_id)
  ) ${options.clusteredTableOptions}`,

  `create table provider_stats (
    hour_ms ${integer} not null,
    provider ${text} not null,
    accepted ${integer} not null,
    rejected ${integer} not null,
    unavailable ${integer} not null,
    unknown ${integer} not null,
    call_ms ${integer} not null,
    primary key (hour_ms, provider)
  ) ${options.clusteredTableOptions}`,

  `create table retries (
    id ${text} primary key,
    key_hash ${text} not null,
    credential_id ${text} not null,
    kind ${text} not null,
    message_id ${text},
    times ${integer} not null,
    created_at_ms ${integer} not null
  ) ${options.tableOptions}`,
  "create index retries_key on retries (key_hash)",
  "create index retries_conflicts on retries (credential_id, id) where kind = 'conflict'",
];
