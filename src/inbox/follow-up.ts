// What an update does when its time comes: escalate, fall back to a text, or note a dead number.
import type { Operation } from "../db/group-commit.ts";
import type { Transaction } from "../db/transaction.ts";
import { submittedAtMs } from "../messages/nudge-outcomes.ts";
import { personOf } from "../recipients/directory.ts";
import { MINUTE_MS, SECOND_MS } from "../support/clock.ts";
import { backUpWithText, fallbackAt } from "./fallback.ts";
import { type Nudged, Nudger, type Site } from "./nudger.ts";
import { armedOf, type Escalation, type Update, type UpdateName } from "./updates.ts";

/** Every WhatsApp adapter reports a number that is not on it with this code. */
const UNREACHABLE_CODE = "30003";

/** Safe to run early, or twice: it acts only on what it finds due under the account's lock. */
export const followingUp = (site: Site): Operation<UpdateName, Nudger, void> => ({
  accountsOf: ({ accountId }) => [accountId],
  load: (reader, names, locked) => Nudger.loadFor(reader, locked, site, names),
  apply: (tx, names, nudger) =>
    names.map(({ accountId, id }) => {
      const update = nudger.updates.find(accountId, id);
      if (!update) return undefined;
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
  if (status !== "failed" && tx.nowMs < fallback.dueAtMs) return;
  // An open call may yet come back to the queue, and then nothing would cancel it.
  if (status === "sending") {
    updates.arm(tx, update, { fallback: { ...fallback, dueAtMs: tx.nowMs + SECOND_MS } });
    return;
  }
  updates.arm(tx, update, { fallback: undefined });
  if (["delivered", "read", "cancelled", "skipped"].includes(status)) return;
  const text = nudger.paid(tx, update, fallbackAt(tx.nowMs));
  noteSkippedText(tx, nudger, update, text);
  if (text.message) whatsapp.halt(tx, subscribers, { kind: "cancelled", code: "escalated_to_sms" });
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
