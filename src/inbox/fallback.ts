// `sms_if_whatsapp_fails`: a second message that the caller asked for, and at most one.
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "../messages/message.ts";
import { MINUTE_MS } from "../support/clock.ts";
import type { Nudged, Nudger } from "./nudger.ts";
import type { Update } from "./updates.ts";

/** Counted from when WhatsApp took the nudge, or from when it was due if it is still waiting. */
export const SILENCE_MS = 5 * MINUTE_MS;

/** The skips that say WhatsApp cannot carry it, as against that nothing should be sent. */
export const callsForText = ({ skipReason }: Nudged): boolean =>
  skipReason === "not_reachable" || skipReason === "template_not_sendable";

export const fallbackAt = (dueAtMs: number) =>
  ({ channel: "sms", cause: "fallback", dueAtMs }) as const;

export function armFallback(
  tx: Transaction,
  { updates }: Nudger,
  update: Update,
  whatsapp: Message,
): void {
  updates.arm(tx, update, {
    fallback: { messageId: whatsapp.id, dueAtMs: whatsapp.due_at_ms + SILENCE_MS },
  });
}

/** Arms a text behind a WhatsApp nudge that was queued, or queues one now if it could not be. */
export function backUpWithText(
  tx: Transaction,
  nudger: Nudger,
  update: Update,
  whatsapp: Nudged,
  dueAtMs: number,
): Nudged | undefined {
  if (callsForText(whatsapp)) return nudger.paid(tx, update, fallbackAt(dueAtMs));
  if (!whatsapp.message) return undefined;
  const forecast = nudger.forecast(tx, update, fallbackAt(dueAtMs));
  if (!forecast.skipReason) armFallback(tx, nudger, update, whatsapp.message);
  return forecast;
}
