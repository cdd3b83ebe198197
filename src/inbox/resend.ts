import type { PaidChannel } from "../accounts/inbox-settings.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Desk, keyed } from "../messages/intake.ts";
import { NOT_RECEIVED } from "../messages/states.ts";
import type { TrackedMessage } from "../messages/tracked.ts";
import { armFallback } from "./fallback.ts";
import { type Nudged, Nudger, type Site } from "./nudger.ts";
import { armedOf, type UpdateName } from "./updates.ts";

export interface Resend extends UpdateName {
  readonly channel: PaidChannel;
}

export type ResendRefusal =
  "not_found" | "not_active" | "already_sent" | "may_have_sent" | "escalated_to_sms";

export type ResendVerdict = ResendRefusal | (Nudged & { readonly hasFallback: boolean });

export const resending = (site: Site) =>
  keyed(
    async (reader, resends: readonly Resend[], locked): Promise<Desk<Resend, ResendVerdict>> => {
      const nudger = await Nudger.loadFor(reader, locked, site, resends);
      return { admit: (tx, resend) => admit(tx, nudger, resend) };
    },
    { does: "send" },
  );

function admit(tx: Transaction, nudger: Nudger, { accountId, id, channel }: Resend): ResendVerdict {
  const update = nudger.updates.find(accountId, id);
  if (!update) return "not_found";
  if (update.status !== "active") return "not_active";
  const refusal = refusalOf(channel, nudger.updates.nudgesOf(update));
  if (refusal) return refusal;

  const { escalation, fallback } = armedOf(update);
  const nudged = nudger.paid(tx, update, { channel, dueAtMs: tx.nowMs });
  // A text that was waiting behind WhatsApp now waits behind this one.
  const hasFallback = channel === "whatsapp" && Boolean(fallback ?? escalation?.smsIfWhatsAppFails);
  if (hasFallback && nudged.message) armFallback(tx, nudger, update, nudged.message);
  return { ...nudged, hasFallback };
}

function refusalOf(
  channel: PaidChannel,
  nudges: readonly TrackedMessage[],
): ResendRefusal | undefined {
  const live = nudges.filter(({ message }) => !NOT_RECEIVED.includes(message.status));
  if (channel === "whatsapp" && live.some(({ extras }) => extras.nudge?.cause === "fallback")) {
    return "escalated_to_sms";
  }
  const rivals = live.filter(({ message }) => message.type === channel);
  if (rivals.length === 0) return undefined;
  return rivals.every(({ message }) => message.status === "unknown")
    ? "may_have_sent"
    : "already_sent";
}
