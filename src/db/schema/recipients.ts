import type { Migration } from "../engine.ts";

export const recipients: Migration = ({ types: { integer, text, ...options } }) => [
  `create table opt_outs (
    id ${text} primary key,
    account_id ${integer} not null,
    channel ${text} not null,
    address ${text} not null,
    reason ${text} not null,
    since_ms ${integer} not null,
    lifted_at_ms ${integer}
  ) ${options.clusteredTableOptions}`,
  "create index opt_outs_account on opt_outs (account_id, since_ms)",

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
];
