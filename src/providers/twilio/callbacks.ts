import { createHmac } from "node:crypto";
import { groupBy } from "../../support/collections.ts";
import type { AttemptRef, Callback, CallbackReading, Receipt } from "../provider.ts";
import { attemptLabel, parseAttemptLabel, sameBytes } from "../wire.ts";
import { ourCode } from "./outcomes.ts";
import { readReply } from "./replies.ts";

const MAX_FORM_BYTES = 64 * 1024;

// Any status at all proves that Twilio took the message.
const OUTCOMES = new Map<string | null, Receipt["outcome"]>([
  ["accepted", "sent"],
  ["scheduled", "sent"],
  ["queued", "sent"],
  ["sending", "sent"],
  ["sent", "sent"],
  ["delivered", "delivered"],
  ["read", "read"],
  ["undelivered", "undelivered"],
  ["failed", "undelivered"],
  ["canceled", "undelivered"],
]);

/** The fragment asks Twilio to retry on any failure. By default our 503 would lose the receipt. */
export function statusCallbackUrl(callbackUrl: string, attempt: AttemptRef): string {
  return `${callbackUrl}?attempt=${attemptLabel(attempt)}#rc=5&rp=all`;
}

export function readCallback(
  callback: Callback,
  callbackUrl: string,
  authToken: string,
): CallbackReading {
  // Its signature covers the fields, so a stranger's form is parsed and sorted before it is refused.
  if (callback.body.length > MAX_FORM_BYTES)
    return { kind: "malformed", reason: `The form is larger than ${MAX_FORM_BYTES} bytes.` };
  const form = new URLSearchParams(callback.body.toString());
  const signature = Buffer.from(String(callback.headers["x-twilio-signature"]), "base64");
  const isSigned = (url: string) =>
    sameBytes(sign(url + callback.search, form, authToken), signature);
  if (!isSigned(callbackUrl) && !isSigned(withPortToggled(callbackUrl))) return { kind: "forged" };

  const label = new URLSearchParams(callback.search).get("attempt");
  if (label !== null) return readReceipt(label, form);
  // The status of a message that some other program sent from the same number.
  if (OUTCOMES.has(form.get("MessageStatus"))) return { kind: "verified" };
  return readReply(form);
}

function readReceipt(label: string, form: URLSearchParams): CallbackReading {
  const attempt = parseAttemptLabel(label);
  if (!attempt) return { kind: "malformed", reason: "The URL names no attempt." };
  const isRead = form.get("EventType") === "READ";
  const outcome = isRead ? "read" : OUTCOMES.get(form.get("MessageStatus"));
  if (!outcome) return { kind: "malformed", reason: "MessageStatus is missing or unknown." };

  const errorCode = /^\d{1,9}$/.exec(form.get("ErrorCode") ?? "")?.[0] ?? "30008";
  const receipt = {
    attempt,
    outcome,
    providerRef: /^\w{1,64}$/.exec(form.get("MessageSid") ?? "")?.[0],
    code: outcome === "undelivered" ? ourCode(errorCode) : undefined,
  };
  return { kind: "verified", receipts: [receipt] };
}

function sign(url: string, form: URLSearchParams, authToken: string): Buffer {
  const valuesByName = groupBy(form, ([name]) => name);
  let signed = url;
  for (const name of [...valuesByName.keys()].sort()) {
    const values = new Set(valuesByName.get(name)?.map(([, value]) => value));
    for (const value of [...values].sort()) signed += name + value;
  }
  return createHmac("sha1", authToken).update(signed).digest();
}

/** Twilio signs the URL sometimes with its port and sometimes without. */
function withPortToggled(url: string): string {
  const { protocol, hostname, port, pathname } = new URL(url);
  const defaultPort = protocol === "https:" ? 443 : 80;
  return `${protocol}//${hostname}${port ? "" : `:${defaultPort}`}${pathname}`;
}
