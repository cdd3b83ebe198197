import type { Reader } from "../db/reader.ts";
import type { TrackedMessage } from "../messages/tracked.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { isoTime, timeOrNull } from "../support/time.ts";
import type { Traces } from "./traces.ts";

/** All that erasure would take, but for login codes, sign-in links, and other people's addresses. */
export async function exportTraces(reader: Reader, person: Contact, traces: Traces) {
  const contactIds = traces.contacts.map(({ id }) => id);
  const [updates, optOuts] = await Promise.all([
    reader.rowsBy("updates", "recipient_id", [person.id]),
    reader.rowsBy("opt_outs", "id", contactIds),
  ]);
  const entry = traces.directory.find(person);
  const oldestFirst = (a: { id: string }, b: { id: string }) => (a.id < b.id ? -1 : 1);
  return {
    addresses: [...traces.addresses],
    consent: entry && {
      phone: entry.phone,
      smsAt: timeOrNull(entry.sms_consent_at_ms),
      smsSource: entry.sms_consent_source,
      whatsappAt: timeOrNull(entry.whatsapp_consent_at_ms),
      whatsappSource: entry.whatsapp_consent_source,
    },
    optOuts: optOuts.map(({ channel, address, reason, since_ms, lifted_at_ms }) => ({
      channel,
      address,
      reason,
      since: isoTime(since_ms),
      liftedAt: timeOrNull(lifted_at_ms),
    })),
    updates: updates
      .sort(oldestFirst)
      .map(({ id, status, subject, body, reference, order_status, ...times }) => ({
        id,
        status,
        subject,
        body,
        reference,
        orderStatus: order_status,
        createdAt: isoTime(times.created_at_ms),
        openedAt: timeOrNull(times.opened_at_ms),
      })),
    messages: traces.messages
      .map((tracked) => messageView(tracked, traces.addresses))
      .sort(oldestFirst),
    verifications: traces.verifications
      .toSorted(oldestFirst)
      .map(({ id, channel, recipient, status, created_at_ms }) => ({
        id,
        channel,
        to: recipient,
        status,
        createdAt: isoTime(created_at_ms),
      })),
  };
}

function messageView(
  { message, extras, recipients }: TrackedMessage,
  addresses: ReadonlySet<string>,
) {
  const { id, type, purpose, sender: from, body } = message;
  const theirs =
    purpose === "inbound" ? undefined : recipients.find(({ address }) => addresses.has(address));
  return {
    id,
    type,
    purpose,
    from,
    to: theirs?.address ?? message.recipient,
    status: theirs?.status ?? message.status,
    subject: extras.email?.subject,
    body,
    html: extras.email?.html,
    mediaUrls: extras.mediaUrls,
    template: extras.template,
    tags: JSON.parse(message.tags ?? "[]") as unknown,
    createdAt: isoTime(message.created_at_ms),
  };
}
