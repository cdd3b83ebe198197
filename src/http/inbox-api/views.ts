// Clients read a wrong type as empty without complaint, so each field is always there, or null.
import { SANDBOX } from "../../accounts/routes.ts";
import type { Reader } from "../../db/reader.ts";
import type { PaidResult, Pushed } from "../../inbox/push.ts";
import type { Update } from "../../inbox/updates.ts";
import { extrasOf } from "../../messages/content.ts";
import type { Message } from "../../messages/message.ts";
import { linkOf } from "../../messages/nudge-link.ts";
import { isoTime, timeOrNull } from "../../support/time.ts";

export function summaryOf({
  id,
  recipient_email,
  subject,
  kind,
  status,
  created_at_ms,
  updated_at_ms,
}: Update) {
  return {
    id,
    recipient_email,
    subject,
    kind,
    status,
    created_at: isoTime(created_at_ms),
    updated_at: isoTime(updated_at_ms),
  };
}

export function pushResultOf(reader: Reader, { update, created, optIn, nudges }: Pushed) {
  const { email, sms, whatsapp, fallback, scheduledForMs } = nudges ?? {};
  // A literal that begins with a spread takes V8 some 10 µs to extend.
  return Object.assign(
    summaryOf(update),
    {
      created,
      nudged: nudges !== undefined,
      scheduled_for: timeOrNull(scheduledForMs),
      reference: update.reference,
      order_status: update.order_status,
      email: email
        ? { sending: !email.skipReason, skipped_reason: email.skipReason ?? null }
        : null,
      sms: sms ? paidResultOf(sms) : null,
      sms_units: (sms?.message ?? fallback?.message)?.units ?? 0,
      whatsapp: whatsapp
        ? {
            ...paidResultOf(whatsapp),
            sms_fallback: fallback !== undefined && !fallback.skipReason,
          }
        : null,
      whatsapp_opt_in: optIn
        ? {
            recorded: !optIn.skipReason,
            status: optIn.status,
            skipped_reason: optIn.skipReason ?? null,
          }
        : null,
    },
    sandboxFieldsOf(reader, email?.message),
  );
}

export function paidResultOf({ message, credits = 0, skipReason, escalatesAtMs }: PaidResult) {
  return {
    queued: message !== undefined,
    credits,
    skipped_reason: skipReason ?? null,
    escalates_at: timeOrNull(escalatesAtMs),
  };
}

/** Nobody receives a sandbox mail, so this is the only way to its inbox. */
export function sandboxFieldsOf(reader: Reader, email: Message | undefined) {
  const terms = email?.route === SANDBOX && extrasOf(email).nudge;
  return terms ? { sandbox: true, sandbox_link: linkOf(reader, email.id, terms) } : undefined;
}
