import { SANDBOX } from "../accounts/routes.ts";
import type { Row } from "../db/tables.ts";
import type { Entry } from "../recipients/directory.ts";
import { countryOf, maskPhone } from "../recipients/phone.ts";
import type { WebhookEvent } from "../webhooks/subscribers.ts";
import type { Message } from "./message.ts";
import {
  creditsChargedFor,
  emailFailureOf,
  type Nudge,
  paidOutcomeOf,
  skipReasonOf,
} from "./nudge-outcomes.ts";

export const INBOX_EVENT_TYPES = [
  ...["delivered", "opened", "bounced", "complained", "not_sent", "failed"].map(
    (name) => `message.${name}`,
  ),
  ...["delivered", "failed", "rejected"].flatMap((name) => [`sms.${name}`, `whatsapp.${name}`]),
  ...["whatsapp.read", "whatsapp.inbound_message", "credits.low_balance"],
  // These may be subscribed to, and are never raised.
  ...["plan.past_due", "plan.lapsed", "plan.allowance_exceeded", "ping"],
];

type Described = Pick<Row<"updates">, "id" | "account_id" | "recipient_email" | "subject">;

export function updateEventOf(update: Described, name: string, reason?: string): WebhookEvent {
  const { id, account_id: accountId, recipient_email, subject } = update;
  const data = { message_id: id, recipient_email, subject, channel: "email", reason };
  return { api: "inbox", type: `message.${name}`, accountId, subjectId: id, data };
}

/** `step` is a status that the nudge has reached or passed, or what a receipt signalled. */
export function nudgeEventOf(nudge: Nudge, step: string): WebhookEvent | undefined {
  const { update_id, type, route } = nudge.message;
  if (update_id === null || step === "sent") return undefined;
  const event = (type === "email" ? emailEventOf : paidEventOf)(nudge, update_id, step);
  return event && route === SANDBOX ? { ...event, data: { ...event.data, sandbox: true } } : event;
}

function emailEventOf(nudge: Nudge, id: string, step: string): WebhookEvent | undefined {
  const { account_id, recipient: recipient_email } = nudge.message;
  const update = { id, account_id, recipient_email, subject: nudge.extras.email?.subject ?? "" };
  if (["delivered", "bounced", "complained"].includes(step)) return updateEventOf(update, step);
  // Opened means read in the inbox, so a mail's own opens and clicks are no news.
  if (step !== nudge.message.status) return undefined;
  const skipReason = skipReasonOf(nudge);
  const reason = skipReason ?? emailFailureOf(nudge);
  return reason ? updateEventOf(update, skipReason ? "not_sent" : "failed", reason) : undefined;
}

function paidEventOf(nudge: Nudge, subjectId: string, step: string): WebhookEvent | undefined {
  const { account_id: accountId, type: channel, recipient } = nudge.message;
  const { status, errorCode = null } = paidOutcomeOf(nudge);
  const name = step === "delivered" ? step : status;
  if (name === "skipped") return undefined;
  const data = {
    message_id: subjectId,
    recipient_phone: maskPhone(recipient),
    country_code: countryOf(recipient),
    credits_charged: creditsChargedFor(nudge),
    channel,
    error_code: errorCode,
  };
  return { api: "inbox", type: `${channel}.${name}`, accountId, subjectId, data };
}

export function whatsAppReplyEventOf(reply: Message, holder: Entry | undefined): WebhookEvent {
  // Erasure must find it even after the number has changed hands.
  const subjectId = holder?.id ?? reply.id;
  const { account_id: accountId, body, sender } = reply;
  const data = {
    body: body || null,
    recipient_email: holder?.email ?? null,
    recipient_phone: maskPhone(sender),
  };
  return { api: "inbox", type: "whatsapp.inbound_message", accountId, subjectId, data };
}
