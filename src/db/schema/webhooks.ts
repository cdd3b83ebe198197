import type { Migration } from "../engine.ts";

export const webhooks: Migration = ({ types: { integer, text, ...options } }) => [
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
    paused ${integer} not null,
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
  `create index webhook_deliveries_failed on webhook_deliveries (endpoint_id, event_id)
    where status = 'failed'`,
];
