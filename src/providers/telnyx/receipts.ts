import Type from "typebox";
import type { AttemptRef, Callback, CallbackReading, Receipt } from "../provider.ts";
import { attemptLabel, jsonReader, maybe, parseAttemptLabel } from "../wire.ts";
import { deliveryCode } from "./codes.ts";
import { MessageId, TelnyxError } from "./fields.ts";

// Any other status still proves that Telnyx took the message. That includes
// `delivery_unconfirmed`, which means only that the carrier said nothing.
const FINAL_OUTCOMES = new Map<string, Receipt["outcome"]>([
  ["delivered", "delivered"],
  ["sending_failed", "undelivered"],
  ["delivery_failed", "undelivered"],
  ["expired", "undelivered"],
]);

const readEvent = jsonReader(
  Type.Object({
    data: Type.Object({
      payload: Type.Object({
        id: MessageId,
        to: Type.Array(Type.Object({ status: Type.String() })),
        errors: maybe(Type.Array(TelnyxError)),
        webhook_url: maybe(Type.String()),
      }),
    }),
    meta: maybe(Type.Object({ delivered_to: maybe(Type.String()) })),
  }),
);

export const webhookUrl = (callbackUrl: string, attempt: AttemptRef): string =>
  `${callbackUrl}?attempt=${attemptLabel(attempt)}`;

const labelIn = (url: string) => new URLSearchParams(url.split("?")[1]).get("attempt");

export function readReceipt({ search, body }: Callback): CallbackReading {
  const event = readEvent(body);
  const status = event?.data.payload.to[0]?.status;
  if (!event || !status)
    return { kind: "malformed", reason: "A receipt needs an id and a status." };
  const { id, errors, webhook_url } = event.data.payload;

  // Whoever saw a true receipt could post it again under another attempt's URL, which is not
  // signed. The copies of the URL in the body are, so they decide wherever there is one.
  const postedLabel = labelIn(search);
  const signedUrls = [webhook_url, event.meta?.delivered_to].flatMap((url) => url || []);
  const label = signedUrls.length > 0 ? signedUrls.map(labelIn).find(Boolean) : postedLabel;
  if (postedLabel && postedLabel !== label) return { kind: "forged" };

  const attempt = parseAttemptLabel(label);
  // The status of a message that some other program sent from the same profile.
  if (!attempt) return { kind: "verified" };

  const outcome = FINAL_OUTCOMES.get(status) ?? "sent";
  const code = outcome === "undelivered" ? deliveryCode(errors?.[0]) : undefined;
  return { kind: "verified", receipts: [{ attempt, outcome, providerRef: id, code }] };
}
