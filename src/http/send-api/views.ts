import { SANDBOX } from "../../accounts/routes.ts";
import type { Message } from "../../messages/message.ts";
import type { TrackedMessage } from "../../messages/tracked.ts";
import { isoTime } from "../../support/time.ts";

export function receiptOf(message: Message) {
  return {
    messageId: message.id,
    type: message.type.toUpperCase(),
    status: message.status.toUpperCase(),
    to: message.recipient,
    from: message.sender,
  };
}

/** A login code's text is stored without its code, so none can show here. */
export function viewOf({ message, extras, recipients }: TrackedMessage) {
  const { mediaUrls = [], template, email, sendAtMs } = extras;
  const isInbound = message.purpose === "inbound";
  const outcomes = recipients.map(({ address, status, code }) => ({
    address,
    status: status.toUpperCase(),
    errorCode: code,
  }));
  return {
    ...receiptOf(message),
    subject: email?.subject,
    body: message.body,
    html: email?.html,
    recipients: email && !isInbound ? outcomes : undefined,
    template,
    mediaUrls,
    tags: JSON.parse(message.tags ?? "[]"),
    direction: isInbound ? "INBOUND" : "OUTBOUND",
    segments: message.type === "sms" ? message.units : 1,
    priceMicros: message.price_micros,
    chargedMicros: message.charged_micros,
    sandbox: message.route === SANDBOX,
    errorCode: message.error_code,
    sendAt: sendAtMs === undefined ? undefined : isoTime(sendAtMs),
    createdAt: isoTime(message.created_at_ms),
    updatedAt: isoTime(message.updated_at_ms),
  };
}
