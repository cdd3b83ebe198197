import type { Database } from "../../db/database.ts";
import {
  type Erasure,
  eraseAll,
  eraseWhatsApp,
  erasing,
  type WhatsAppErasure,
} from "../../privacy/erase.ts";
import { isoTime } from "../../support/time.ts";
import { IN_PATH, parsePerson } from "./fields.ts";
import { type AddKeyedRoute, ok } from "./keyed-routes.ts";

// Sendonce forwards no replies by email, and keeps no audit log that names a recipient.
const NONE_FORWARDED = { replies_a_forward_email_may_have_carried: 0 };

export function erasureRoutes(addRoute: AddKeyedRoute, db: Database): void {
  addRoute("/recipients/:email/whatsapp/erase", {}, async ({ caller, params }) => {
    const person = parsePerson(db, caller.accountId, IN_PATH, params.email);
    return {
      operation: (await erasing(db, person, eraseWhatsApp)).operation,
      input: undefined,
      meaning: person.id,
      answer: (erasure: WhatsAppErasure) =>
        ok({
          replies_deleted: erasure.whatsAppReplies,
          webhook_payloads_scrubbed: erasure.webhookEvents,
          auto_reply_windows_dropped: erasure.replyMeters,
          ...NONE_FORWARDED,
          consent_withdrawn: erasure.consentWithdrawn,
          forward_setting: "off",
          first_erased_at: isoTime(erasure.firstErasedAtMs),
        }),
    };
  });

  addRoute("/recipients/:email/erase", { isKeyOptional: true }, async ({ caller, params }) => {
    const person = parsePerson(db, caller.accountId, IN_PATH, params.email);
    return {
      ...(await erasing(db, person, eraseAll)),
      input: undefined,
      meaning: null,
      subScope: person.id,
      answer: (erasure: Erasure) =>
        ok({
          messages_deleted: erasure.updates,
          message_events_deleted: erasure.emailAttempts,
          channel_sends_deleted: erasure.paidSends,
          message_links_deleted: erasure.links,
          whatsapp_replies_deleted: erasure.whatsAppReplies,
          webhook_payloads_scrubbed: erasure.webhookEvents,
          queued_jobs_cancelled: erasure.cancelledSends,
          idempotency_records_deleted: erasure.storedAnswers,
          audit_entries_pseudonymised: 0,
          stops_kept: erasure.stopsKept,
          suppressions_kept: erasure.suppressionsKept,
          auto_reply_windows_dropped: erasure.replyMeters,
          ...NONE_FORWARDED,
          subscription_deleted: erasure.wasKnown,
        }),
    };
  });
}
