import Type from "typebox";
import { ORDER_STATUSES } from "../../db/inbox-tables.ts";
import { INBOX_EVENT_TYPES } from "../../messages/nudge-events.ts";
import {
  boolean,
  fields,
  integer,
  listOf,
  named,
  orNull,
  sometimes,
  string,
  strings,
  time,
  word,
} from "../answer-schemas.ts";
import { explained } from "../schemas.ts";

const text = orNull(string);
const timeOrNull = orNull(time);
const status = word("active", "obsolete", "retracted");
const erasable = explained("Null in an answer that is replayed after erasure", text);
const counts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, integer]));

export const InboxApiError = named("InboxApiError", { error_code: string, detail: string });

const SUMMARY = {
  id: string,
  recipient_email: erasable,
  subject: erasable,
  kind: word("one_off", "updateable"),
  status,
  created_at: time,
  updated_at: time,
  sandbox: sometimes(boolean),
  sandbox_link: sometimes(explained("Opens the inbox, as no sandbox mail arrives", string)),
};

const PAID = { queued: boolean, credits: integer, skipped_reason: text, escalates_at: timeOrNull };

export const SmsResult = named("SmsResult", PAID);
export const WhatsAppResult = named("WhatsAppResult", { ...PAID, sms_fallback: boolean });

export const PushResult = named("PushResult", {
  ...SUMMARY,
  created: explained("False if an updateable was replaced in place", boolean),
  nudged: boolean,
  scheduled_for: timeOrNull,
  reference: text,
  order_status: orNull(word(...ORDER_STATUSES)),
  email: orNull(fields({ sending: boolean, skipped_reason: text })),
  sms: orNull(SmsResult),
  sms_units: integer,
  whatsapp: orNull(WhatsAppResult),
  whatsapp_opt_in: orNull(fields({ recorded: boolean, status: string, skipped_reason: text })),
});

export const PushResults = named("PushResults", {
  items: listOf(
    fields({
      index: integer,
      ok: boolean,
      result: orNull(PushResult),
      error_code: text,
      detail: text,
    }),
  ),
  succeeded: integer,
  failed: integer,
});

const setback = orNull(fields({ reason: string, at: time }));

export const Update = named("Update", {
  ...SUMMARY,
  delivery: fields({
    delivered: boolean,
    opened: boolean,
    bounced: boolean,
    delivered_at: timeOrNull,
    opened_at: timeOrNull,
    bounced_at: timeOrNull,
    sms: orNull(
      fields({
        status: string,
        credits_charged: integer,
        skipped_reason: text,
        submitted_at: timeOrNull,
        last_status_at: timeOrNull,
      }),
    ),
    not_sent: setback,
    failed: setback,
  }),
});

export const UpdatePage = named("UpdatePage", { items: listOf(Update), next_cursor: text });

export const Retraction = named("Retraction", {
  id: string,
  status,
  retracted: boolean,
  sends_cancelled: integer,
  already_notified: explained("A nudge has gone out, or may have", boolean),
});

export const Credits = named("Credits", {
  balance: integer,
  threshold: integer,
  low_balance: boolean,
});

export const SmsConsent = named("SmsConsent", {
  recipient_email: string,
  phone: explained("Masked", text),
  sms_status: string,
  sms_status_at: timeOrNull,
  sms_consent_at: timeOrNull,
  sms_consent_source: text,
});

const ERASED = counts(
  "webhook_payloads_scrubbed",
  "auto_reply_windows_dropped",
  "replies_a_forward_email_may_have_carried",
);

export const WhatsAppErasure = named("WhatsAppErasure", {
  ...ERASED,
  replies_deleted: integer,
  consent_withdrawn: boolean,
  forward_setting: word("off"),
  first_erased_at: time,
});

export const Erasure = named("Erasure", {
  ...ERASED,
  ...counts("messages_deleted", "message_events_deleted", "channel_sends_deleted"),
  ...counts("message_links_deleted", "whatsapp_replies_deleted", "queued_jobs_cancelled"),
  ...counts("idempotency_records_deleted", "audit_entries_pseudonymised"),
  ...counts("stops_kept", "suppressions_kept"),
  subscription_deleted: boolean,
});

const API_KEY = {
  id: string,
  name: string,
  masked: string,
  created: time,
  minted_by: text,
  permissions: sometimes(explained("Absent if it may do everything", strings)),
};

export const ApiKeyList = named("ApiKeyList", { items: listOf(named("ApiKey", API_KEY)) });

export const NewApiKey = named("NewApiKey", {
  ...API_KEY,
  key: explained("The secret, which is shown only now", string),
});

export const Endpoint = named("Endpoint", {
  id: string,
  url: string,
  description: string,
  secret: explained("Masked, except in the answer that creates it", string),
  event_types: strings,
  disabled: boolean,
  consecutive_failures: integer,
  created_at: time,
  last_success_at: timeOrNull,
  last_error: text,
});

export const EndpointList = named("EndpointList", { items: listOf(Endpoint) });

export const EndpointTest = named("EndpointTest", {
  delivered: boolean,
  status_code: orNull(integer),
  error: text,
  duration_ms: integer,
});

export const InboxApiEvent = named("InboxApiEvent", {
  id: explained("The same on every delivery, so drop repeats by it", string),
  type: word(...INBOX_EVENT_TYPES),
  occurred_at: time,
  data: Type.Partial(
    fields({
      message_id: string,
      channel: word("email", "sms", "whatsapp"),
      recipient_email: text,
      recipient_phone: explained("Masked", text),
      subject: text,
      body: text,
      reason: string,
      country_code: string,
      error_code: text,
      sandbox: boolean,
      ...counts("credits_charged", "balance", "threshold"),
    }),
  ),
});
