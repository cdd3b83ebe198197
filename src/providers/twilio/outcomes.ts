import Type from "typebox";
import { type HttpAnswer, retryAfterMs } from "../http-endpoint.ts";
import { CREDENTIALS_REFUSED, type SendOutcome } from "../provider.ts";
import { jsonReader } from "../wire.ts";

/** A wrong login, and a wrong account id. */
const CREDENTIAL_ERRORS = new Set([20003, 20404]);

/** Twilio's delivery codes are ours too, but for these. */
const OUR_CODES: Readonly<Record<string, string>> = {
  21606: "21611", // The sender is not provisioned.
  21611: "30001", // The sender's queue is full.
  63003: "30003", // The number is not on WhatsApp, as is the next.
  63024: "30003",
};

export const ourCode = (twilioCode: string): string => OUR_CODES[twilioCode] ?? twilioCode;

const readSuccess = jsonReader(Type.Object({ sid: Type.String({ pattern: "^\\w{1,64}$" }) }));
const readError = jsonReader(Type.Object({ code: Type.Integer() }));

export function outcomeOf(answer: HttpAnswer): SendOutcome {
  const { status, body } = answer;
  if (status < 300) {
    const providerRef = readSuccess(body)?.sid;
    // A whole answer with no id came from something that is not Twilio.
    if (providerRef || body === undefined) return { kind: "accepted", providerRef };
  } else if (status === 429) {
    return { kind: "unavailable", code: "throttled", retryAfterMs: retryAfterMs(answer) };
  } else if (status >= 400 && status < 500) {
    const code = readError(body)?.code;
    if (code && (status === 401 || CREDENTIAL_ERRORS.has(code))) return CREDENTIALS_REFUSED;
    if (code) return { kind: "rejected", code: ourCode(String(code)) };
  }
  // Twilio warns that a retry after a 5xx can duplicate. A bare 4xx may be a proxy's.
  return { kind: "unknown", code: `http_${status}` };
}
