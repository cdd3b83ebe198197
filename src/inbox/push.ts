import { PAID_CHANNELS, type PaidChannel } from "../accounts/inbox-settings.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Desk, keyed } from "../messages/intake.ts";
import type { TrackedMessage } from "../messages/tracked.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { DAY_MS } from "../support/clock.ts";
import { shortHash } from "../support/hash.ts";
import { type OptInResult, recordOptIn } from "./consent.ts";
import { armFallback, backUpWithText, callsForText, fallbackAt } from "./fallback.ts";
import { type Nudged, Nudger, type Site } from "./nudger.ts";
import { armedOf, type Update, type UpdateContent, Updates } from "./updates.ts";

export const MAX_SCHEDULE_DAYS = 90;

/** What a caller asks for, normalised. A key binds all of it, in this order. */
export interface Push {
  readonly person: Contact;
  readonly subject: string;
  readonly content: UpdateContent;
  readonly isUpdateable: boolean;
  readonly phone: string | undefined;
  /** Undefined follows the account's settings. */
  readonly channels: readonly PaidChannel[] | undefined;
  readonly notify: boolean | undefined;
  readonly sendAtMs: number | undefined;
  readonly escalateAfterMs: number | undefined;
  readonly obsoletes: readonly string[];
  readonly optInSource: string | undefined;
  readonly smsIfWhatsAppFails: boolean;
}

export interface PaidResult extends Nudged {
  readonly escalatesAtMs?: number;
}

interface Nudges extends Partial<Record<PaidChannel, PaidResult>> {
  readonly email: Nudged;
  readonly scheduledForMs: number | undefined;
  /** The text behind the WhatsApp nudge, if one was asked for. */
  readonly fallback?: Nudged;
}

export interface Pushed {
  /** As this push left it. */
  readonly update: Update;
  readonly created: boolean;
  readonly optIn: OptInResult | undefined;
  readonly nudges: Nudges | undefined;
}

/** Judged under the key, since a retry must not fare otherwise for coming later. */
export type PushVerdict = Pushed | "too_far_ahead";

/** An input is one push or a whole batch, which then commits as one. */
export const pushing = (site: Site) =>
  keyed(
    async (
      reader,
      batches: readonly (readonly Push[])[],
      locked,
    ): Promise<Desk<readonly Push[], PushVerdict[]>> => {
      const pushes = batches.flat();
      const obsoletes = pushes.flatMap((push) => push.obsoletes);
      const matchHashes = pushes.flatMap((push) => matchHashOf(reader, push) ?? []);
      const nudger = await Nudger.load(reader, locked, {
        site,
        updates: Updates.load(reader, obsoletes, matchHashes),
        people: pushes.map((push) => push.person),
        newPhones: pushes.flatMap(({ person, phone }) =>
          phone ? { account_id: person.account_id, address: phone } : [],
        ),
      });
      return { admit: (tx, batch) => batch.map((push) => admit(tx, nudger, push)) };
    },
    { does: "send" },
  );

function matchHashOf(
  { hashingKey }: Reader,
  { isUpdateable, person, subject }: Push,
): string | null {
  return isUpdateable ? shortHash(hashingKey + person.id + subject) : null;
}

function admit(tx: Transaction, nudger: Nudger, push: Push): PushVerdict {
  const { updates, directory, subscribers } = nudger;
  const { person, phone, content, optInSource, sendAtMs = 0 } = push;
  if (sendAtMs > tx.nowMs + MAX_SCHEDULE_DAYS * DAY_MS) return "too_far_ahead";

  const hasPhoneConflict = phone !== undefined && !directory.setPhone(tx, person, phone, "push");
  const optIn =
    optInSource === undefined
      ? undefined
      : recordOptIn(tx, nudger, person, optInSource, hasPhoneConflict);

  const matchHash = matchHashOf(tx, push);
  const earlier = updates.matching(matchHash);
  const hasNewWords =
    earlier &&
    (earlier.reference !== content.reference || earlier.order_status !== content.order_status);
  const outdated = hasNewWords ? [...updates.nudgesOf(earlier)] : [];
  if (earlier)
    updates.change(tx, earlier, {
      ...content,
      revision: earlier.revision + 1,
      updated_at_ms: tx.nowMs,
    });
  const update = earlier ?? updates.create(tx, person, push.subject, matchHash, content);

  for (const id of push.obsoletes) {
    const other = updates.find(person.account_id, id);
    if (other?.recipient_id === person.id && other.status === "active" && other !== update) {
      updates.end(tx, subscribers, other, "obsolete");
    }
  }
  const nudges =
    (push.notify ?? !earlier) ? nudge(tx, nudger, update, push, hasPhoneConflict) : undefined;
  for (const stale of outdated) reword(tx, nudger, update, stale, nudges);
  return { update: { ...update }, created: !earlier, optIn, nudges };
}

/** A queued text must not announce what has since changed. A new one takes its place and its time. */
function reword(
  tx: Transaction,
  nudger: Nudger,
  update: Update,
  stale: TrackedMessage,
  fresh: Nudges | undefined,
): void {
  const { id, type: channel, due_at_ms: dueAtMs, charged_micros } = stale.message;
  // One that is paid for already is an operator's resend of an unknown.
  if ((channel !== "sms" && channel !== "whatsapp") || charged_micros > 0) return;
  if (!stale.halt(tx, nudger.subscribers, { kind: "cancelled", code: "message_obsolete" })) return;
  if (fresh?.[channel] && !fresh[channel].skipReason) return;
  const { message } = nudger.paid(tx, update, {
    channel,
    dueAtMs,
    cause: stale.extras.nudge?.cause,
  });
  if (message && armedOf(update).fallback?.messageId === id)
    armFallback(tx, nudger, update, message);
}

function nudge(
  tx: Transaction,
  nudger: Nudger,
  update: Update,
  push: Push,
  hasPhoneConflict: boolean,
): Nudges {
  const { channels, escalateAfterMs: waitMs, sendAtMs = 0 } = push;
  const settings = nudger.settingsOf(tx, update.account_id);
  const scheduledForMs = sendAtMs > tx.nowMs ? sendAtMs : undefined;
  const dueAtMs = Math.max(sendAtMs, tx.nowMs + settings.nudgeDelayMs);
  const email = nudger.email(tx, update, dueAtMs);

  const paid: Partial<Record<PaidChannel, PaidResult>> = {};
  for (const channel of PAID_CHANNELS) {
    const isNamed = channels?.includes(channel);
    if (!isNamed && settings[channel] !== "always") continue;
    const request = { channel, dueAtMs, hasPhoneConflict, isLeftOut: isNamed === false };
    paid[channel] = waitMs
      ? nudger.forecast(tx, update, request)
      : nudger.paid(tx, update, request);
  }
  const { sms, whatsapp } = paid;
  const wantsFallback =
    push.smsIfWhatsAppFails && whatsapp && (!sms || sms.skipReason !== undefined);
  if (!waitMs) {
    const fallback = wantsFallback
      ? backUpWithText(tx, nudger, update, whatsapp, dueAtMs)
      : undefined;
    return { email, scheduledForMs, ...paid, fallback };
  }

  const escalatesAtMs = (scheduledForMs ?? tx.nowMs) + waitMs;
  const armed = PAID_CHANNELS.filter((channel) => paid[channel] && !paid[channel].skipReason);
  for (const channel of armed) paid[channel] = { ...paid[channel], escalatesAtMs };
  const mayFallBack = wantsFallback && (!whatsapp.skipReason || callsForText(whatsapp));
  const fallback = mayFallBack ? nudger.forecast(tx, update, fallbackAt(escalatesAtMs)) : undefined;
  const smsIfWhatsAppFails = fallback !== undefined && !fallback.skipReason;
  // WhatsApp will be skipped again at the deadline, and the text will go then.
  if (smsIfWhatsAppFails && whatsapp?.skipReason) armed.push("whatsapp");
  if (armed.length > 0) {
    const emailId = email.message?.id;
    // What an earlier push armed is still owed, and moves to the new deadline.
    const earlier = armedOf(update).escalation;
    const channels = PAID_CHANNELS.filter(
      (channel) => armed.includes(channel) || earlier?.channels.includes(channel),
    );
    nudger.updates.arm(tx, update, {
      escalation: {
        channels,
        firstDueAtMs: escalatesAtMs,
        dueAtMs: escalatesAtMs,
        waitMs,
        emailId,
        smsIfWhatsAppFails:
          (smsIfWhatsAppFails || Boolean(earlier?.smsIfWhatsAppFails)) && !channels.includes("sms"),
      },
    });
  }
  return { email, scheduledForMs, ...paid, fallback };
}
