import type { Update } from "../../inbox/updates.ts";
import {
  creditsChargedFor,
  emailFailureOf,
  hasGoneOut,
  type Nudge,
  paidOutcomeOf,
  skipReasonOf,
  submittedAtMs,
} from "../../messages/nudge-outcomes.ts";
import { timeOrNull } from "../../support/time.ts";

interface Setback {
  readonly reason: string | null | undefined;
  readonly atMs: number | null;
}

/** Takes the update's nudges, oldest first. */
export function deliveryOf(update: Update, nudges: readonly Nudge[]) {
  const emails = nudges.filter(({ message }) => message.type === "email");
  const deliveredAtMs = emails
    .flatMap(({ attempts }) => attempts)
    .find(({ outcome }) => outcome === "delivered" || outcome === "read")?.updated_at_ms;
  const bouncedAtMs = emails.find((email) => email.hasBounced(0))?.message.updated_at_ms;
  const setbacks = (reasonOf: (email: Nudge) => string | undefined) =>
    emails.map((email) => ({ reason: reasonOf(email), atMs: email.message.updated_at_ms }));
  const skippedAtPush = { reason: update.email_skip_reason, atMs: update.email_skipped_at_ms };
  return {
    delivered: deliveredAtMs !== undefined,
    opened: update.opened_at_ms !== null,
    bounced: bouncedAtMs !== undefined,
    delivered_at: timeOrNull(deliveredAtMs),
    opened_at: timeOrNull(update.opened_at_ms),
    bounced_at: timeOrNull(bouncedAtMs),
    sms: smsDeliveryOf(
      update,
      nudges.findLast(({ message }) => message.type === "sms"),
    ),
    not_sent: standing([skippedAtPush, ...setbacks(skipReasonOf)], emails),
    failed: standing(setbacks(emailFailureOf), emails),
  };
}

/** The latest setback, unless an email has gone out since. */
function standing(setbacks: readonly Setback[], emails: readonly Nudge[]) {
  const latest = setbacks
    .filter(({ reason }) => reason)
    .sort((a, b) => Number(a.atMs) - Number(b.atMs))
    .at(-1);
  if (!latest) return null;
  const isCleared = emails.some(
    (email) =>
      hasGoneOut(email) &&
      !emailFailureOf(email) &&
      Number(submittedAtMs(email)) > Number(latest.atMs),
  );
  return isCleared ? null : { reason: latest.reason, at: timeOrNull(latest.atMs) };
}

function smsDeliveryOf({ sms_skip_reason, sms_skipped_at_ms }: Update, text: Nudge | undefined) {
  // An escalation or a fallback that fell due, and could not go.
  if (sms_skipped_at_ms !== null && sms_skipped_at_ms > (text?.message.created_at_ms ?? 0)) {
    const last_status_at = timeOrNull(sms_skipped_at_ms);
    return {
      status: "skipped",
      credits_charged: 0,
      skipped_reason: sms_skip_reason,
      submitted_at: null,
      last_status_at,
    };
  }
  if (!text) return null;
  const { status, skipReason } = paidOutcomeOf(text);
  return {
    status,
    credits_charged: creditsChargedFor(text),
    skipped_reason: skipReason ?? null,
    submitted_at: timeOrNull(submittedAtMs(text)),
    last_status_at: status === "queued" ? null : timeOrNull(text.message.updated_at_ms),
  };
}
