import { createHmac, timingSafeEqual } from "node:crypto";
import type { InboxApiEvent } from "./generated/inbox-api.ts";
import type { SendApiEvent } from "./generated/send-api.ts";
import { required } from "./transport.ts";

export interface IncomingWebhook {
  /** Exactly as it arrived. JSON that was parsed and written again will not verify. */
  readonly body: string | Uint8Array;
  readonly headers:
    | { get(name: string): string | null }
    | Readonly<Record<string, string | string[] | undefined>>;
  readonly secret: string | undefined;
  /** How far the signature's time may be from now. The default is 300. */
  readonly toleranceSeconds?: number;
}

/** The request is not from Sendonce, or is too old. */
export class WebhookSignatureError extends Error {
  override readonly name = "WebhookSignatureError";
}

/** The event, if `Blocx-Signature` is true. Events can repeat, so drop those whose `id` you know. */
export function verifySendWebhook(request: IncomingWebhook): SendApiEvent {
  return JSON.parse(verifiedBody("blocx-signature", request));
}

/** The same for the inbox API's `X-BeaconBox-Signature`. */
export function verifyInboxWebhook(request: IncomingWebhook): InboxApiEvent {
  return JSON.parse(verifiedBody("x-beaconbox-signature", request));
}

function verifiedBody(
  name: string,
  { body, headers, secret, toleranceSeconds = 300 }: IncomingWebhook,
): string {
  const hmac = createHmac("sha256", required("secret", secret));
  if (typeof body !== "string" && !(body instanceof Uint8Array))
    throw new TypeError("body must be the raw text or bytes of the request, not parsed JSON.");
  const header =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([given]) => given.toLowerCase() === name)?.[1];
  const [, seconds, hex] = /^t=(\d{1,12}), ?v1=([0-9a-f]{64})$/.exec(String(header)) ?? [];
  if (!hex) throw new WebhookSignatureError(`The ${name} header is missing or malformed.`);
  if (!timingSafeEqual(hmac.update(`${seconds}.`).update(body).digest(), Buffer.from(hex, "hex")))
    throw new WebhookSignatureError("The signature does not match this body and secret.");
  if (!(Math.abs(Date.now() / 1000 - Number(seconds)) <= toleranceSeconds))
    throw new WebhookSignatureError(`The signature's time is over ${toleranceSeconds} s from now.`);
  return typeof body === "string" ? body : new TextDecoder().decode(body);
}
