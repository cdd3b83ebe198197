// What an update does when its time comes: escalate, fall back to a text, or note a dead number.
import type { Operation } from "../db/group-commit.ts";
import type { Transaction } from "../db/transaction.ts";
import { submittedAtMs } from "../messages/nudge-outcomes.ts";
import { personOf } from "../recipients/directory.ts";
import { MINUTE_MS, SECOND_MS } from "../support/clock.ts";
import { backUpWithText, fallbackAt, SILENCE_MS } from "./fallback.ts";
import { type Nudged, Nudger, type PaidRequest, type Site } from "./nudger.ts";
import { armedOf, type Escalation, type Update, type UpdateName } from "./updates.ts";

/** Every WhatsApp adapter reports a number that is not on it with this code. */
const UNREACHABLE_CODE = "30003";

const NEEDS_NO_TEXT = ["delivered", "read", "cancelled", "skipped"];

/** Safe to run early, or twice: it acts only on what it finds due under the account's lock. */
export const followingUp = (site: Site): Operation<UpdateName, Nudger, void> => ({
  accountsOf: ({ accountId }) => [accountId],
  load: (reader, names, locked) => Nudger.loadFor(reader, locked, site, names),
  apply: (tx, names, nudger) =>
    names.map(({ accountId, id }) => {
      const update = nudger.updates.find(accountId, id);
      if (!update || tx.gap) return undefined;
      nudger.updates.change(tx, update, { follow_up_at_ms: null });
      noteUnreachable(tx, nudger, update);
      fallBack(tx, nudger, update);
      escalate(tx, nudger, update);
      // Sets the next follow-up, if anything is still armed.
      nudger.updates.arm(tx, update, {});
      return undefined;
    }),
});

function noteUnreachable(tx: Transaction, { updates, directory }: Nudger, update: Update): void {
  const latest = updates
    .nudgesOf(update)
    .findLast(({ message }) => message.type === "whatsapp")?.message;
  if (latest?.status !== "failed" || latest.error_code !== UNREACHABLE_CODE) return;
  const person = personOf(tx, update.account_id, update.recipient_email);
  if (directory.isReachedBy(tx, person, latest)) {
    directory.change(tx, person, { whatsapp_unreachable_at_ms: latest.updated_at_ms });
  }
}

function fallBack(tx: Transaction, nudger: Nudger, update: Update): void {
  const { updates, subscribers } = nudger;
  const { fallback } = armedOf(update);
  const whatsapp = updates
    .nudgesOf(update)
    .find(({ message }) => message.id === fallback?.messageId);
  if (!fallback || !whatsapp) return;
  const { status } = whatsapp.message;
  const waitUntil = (dueAtMs: number) =>
    updates.arm(tx, update, { fallback: { ...fallback, dueAtMs } });
  const dueAtMs = Math.max(fallback.dueAtMs, (submittedAtMs(whatsapp) ?? 0) + SILENCE_MS);
  if (NEEDS_NO_TEXT.includes(status)) updates.arm(tx, update, { fallback: undefined });
  else if (status !== "failed" && tx.nowMs < dueAtMs) waitUntil(dueAtMs);
  // An open call may yet come back to the queue, and then nothing would cancel it.
  else if (status === "sending") waitUntil(tx.nowMs + SECOND_MS);
  else {
    const text = nudger.paid(tx, update, fallbackAt(tx.nowMs));
    if (text.message)
      whatsapp.halt(tx, subscribers, { kind: "cancelled", code: "escalated_to_sms" });
    // WhatsApp may yet go and fail, and by then a text may be possible.
    else if (status === "queued") waitUntil(tx.nowMs + MINUTE_MS);
    else {
      updates.arm(tx, update, { fallback: undefined });
      noteSkippedText(tx, nudger, update, text);
    }
  }
}

function escalate(tx: Transaction, nudger: Nudger, update: Update): void {
  const { updates } = nudger;
  const { escalation } = armedOf(update);
  if (!escalation || tx.nowMs < escalation.dueAtMs) return;
  const dueAtMs = deadlineOf(tx, nudger, update, escalation);
  updates.arm(tx, update, {
    escalation: tx.nowMs < dueAtMs ? { ...escalation, dueAtMs } : undefined,
  });
  if (tx.nowMs < dueAtMs) return;

  for (const channel of escalation.channels) {
    const nudged = nudger.paid(tx, update, { channel, cause: "escalation", dueAtMs: tx.nowMs });
    if (channel === "sms") noteSkippedText(tx, nudger, update, nudged);
    else if (escalation.smsIfWhatsAppFails) {
      noteSkippedText(tx, nudger, update, backUpWithText(tx, nudger, update, nudged, tx.nowMs));
    }
  }
}

/** An email that was still queued at the deadline gets its whole time to be read. */
function deadlineOf(
  tx: Transaction,
  { updates }: Nudger,
  update: Update,
  escalation: Escalation,
): number {
  const { emailId, firstDueAtMs, waitMs } = escalation;
  const email = updates.nudgesOf(update).find(({ message }) => message.id === emailId);
  if (email?.message.status === "queued" || email?.message.status === "sending")
    return tx.nowMs + MINUTE_MS;
  const sentAtMs = (email && submittedAtMs(email)) ?? 0;
  return sentAtMs > firstDueAtMs ? sentAtMs + waitMs : firstDueAtMs;
}

/** No caller is waiting for this answer, so the look-up has to give it. */
function noteSkippedText(
  tx: Transaction,
  { updates }: Nudger,
  update: Update,
  text: Nudged | undefined,
) {
  if (text?.skipReason)
    updates.change(tx, update, { sms_skip_reason: text.skipReason, sms_skipped_at_ms: tx.nowMs });
}

/**
 * For a database that has forgotten some time: makes every send that is armed. Even one that is not
 * yet due may have gone, as a resend takes its place.
 */
export function fireAllArmed(tx: Transaction, nudger: Nudger, update: Update): void {
  const { updates } = nudger;
  const { escalation, fallback } = armedOf(update);
  const whatsapp = updates
    .nudgesOf(update)
    .find(({ message }) => message.id === fallback?.messageId);
  const requests: PaidRequest[] = (escalation?.channels ?? []).map((channel) => ({
    channel,
    cause: "escalation",
    dueAtMs: tx.nowMs,
  }));
  const hasFallback =
    escalation?.smsIfWhatsAppFails ||
    (whatsapp && !NEEDS_NO_TEXT.includes(whatsapp.message.status));
  if (hasFallback && !escalation?.channels.includes("sms")) requests.push(fallbackAt(tx.nowMs));
  updates.arm(tx, update, { escalation: undefined, fallback: undefined });
  for (const request of requests) {
    const nudged = nudger.paid(tx, update, request);
    if (request.channel === "sms") noteSkippedText(tx, nudger, update, nudged);
  }
}
