import { SANDBOX } from "../../accounts/routes.ts";
import type { Message } from "../../messages/outbox.ts";

export function receiptOf(message: Message) {
  return {
    messageId: message.id,
    type: message.type.toUpperCase(),
    status: message.status.toUpperCase(),
    to: message.recipient,
    from: message.sender,
  };
}

export function viewOf(message: Message) {
  return {
    ...receiptOf(message),
    body: message.body,
    mediaUrls: JSON.parse(message.media_urls ?? "[]"),
    tags: JSON.parse(message.tags ?? "[]"),
    direction: "OUTBOUND",
    segments: message.segments,
    priceMicros: message.price_micros,
    sandbox: message.route === SANDBOX,
    errorCode: message.error_code,
    createdAt: new Date(message.created_at_ms).toISOString(),
    updatedAt: new Date(message.updated_at_ms).toISOString(),
  };
}
