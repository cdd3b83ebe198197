import type { Migration } from "../engine.ts";

export const money: Migration = ({ types: { serialKey, integer, text, ...options } }) => [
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
  // A reservation is the price at acceptance, which the message holds. So accepting keeps up no index.
  "create index ledger_item on ledger (item_id) where kind <> 'reserve'",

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
];
