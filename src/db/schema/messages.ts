import type { Migration } from "../engine.ts";

/** Kept by `sqlite/key-index.ts`. */
const SQLITE_KEY_INDEX = [
  "create table key_index (hash text primary key, key_id integer not null) strict, without rowid",
  "create table key_index_progress (slice text primary key, key_id integer not null) strict",
  "create table key_index_deletions (last_key_id integer not null) strict",
  "insert into key_index_deletions values (0)",
  `create trigger key_unindexed after delete on idempotency_keys begin
    delete from key_index where hash = old.hash and key_id = old.id;
    update key_index_deletions set last_key_id = old.id where last_key_id < old.id;
  end`,
];

export const messages: Migration = ({ name, types: { integer, text, ...options } }) => [
  `create table idempotency_keys (
    ${name === "sqlite" ? "id integer primary key autoincrement, hash text not null" : `hash ${text} primary key`},
    account_id ${integer} not null,
    fingerprint ${text},
    status ${integer} not null,
    headers ${text},
    body ${text} not null,
    message_id ${text},
    queued_messages ${integer} not null,
    reserved_micros ${integer} not null,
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
    claim_token ${integer},
    error_code ${text},
    profile_id ${integer},
    key_hash ${text},
    credential_id ${text},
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
  "create index messages_inbound on messages (sender, id) where purpose = 'inbound'",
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
];
