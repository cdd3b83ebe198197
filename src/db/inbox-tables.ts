export const ORDER_STATUSES = [
  "confirmed",
  "shipped",
  "ready_for_pickup",
  "delivered",
  "cancelled",
  "refunded",
  "delayed",
] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

export interface InboxTables {
  /** An item in a recipient's hosted inbox. Its nudges are rows of `messages`. */
  updates: {
    id: string;
    account_id: number;
    /** The id of the recipient's `inbox` contact. */
    recipient_id: string;
    recipient_email: string;
    kind: "one_off" | "updateable";
    status: "active" | "obsolete" | "retracted";
    /** Of recipient and subject, for as long as a push may update it in place. */
    match_hash: string | null;
    subject: string;
    reference: string | null;
    order_status: OrderStatus | null;
    /** From 1. It is unread while the recipient has seen only earlier ones. */
    revision: number;
    seen_revision: number;
    opened_at_ms: number | null;
    /** The latest nudges that were due and never became messages. */
    email_skip_reason: string | null;
    email_skipped_at_ms: number | null;
    sms_skip_reason: string | null;
    sms_skipped_at_ms: number | null;
    /** JSON: `Armed`. */
    armed: string | null;
    follow_up_at_ms: number | null;
    created_at_ms: number;
    updated_at_ms: number;
    body: string;
  };
  /** An inbox recipient's number and consent. One who is only ever mailed has no row. */
  recipients: {
    /** As `updates.recipient_id`. */
    id: string;
    account_id: number;
    email: string;
    phone: string | null;
    /** A keyed hash of the number, however a provider spells it. */
    phone_id: string | null;
    /** JSON: `Tenure`s, the latest last, so that erasure finds what was theirs. */
    former_phones: string;
    phone_changed_at_ms: number | null;
    sms_consent_at_ms: number | null;
    sms_consent_source: "push" | "api" | null;
    whatsapp_consent_at_ms: number | null;
    whatsapp_consent_source: string | null;
    whatsapp_unreachable_at_ms: number | null;
    whatsapp_erased_at_ms: number | null;
  };
}
