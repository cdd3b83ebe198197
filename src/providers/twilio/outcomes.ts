import { type HttpAnswer, retryAfterMs } from "../http-endpoint.ts";
import type { SendOutcome } from "../provider.ts";

/** A wrong login or account id. It says nothing against the message, which waits for the fix. */
const CREDENTIAL_ERRORS = new Set([20003, 20404]);

/** Twilio's delivery codes are ours too, but for these. */
const OUR_CODES: Readonly<Record<string, string>> = {
  21606: "21611", // The sender is not provisioned.
  21611: "30001", // The sender's queue is full.
};

export const ourCode = (twilioCode: string): string => OUR_CODES[twilioCode] ?? twilioCode;

export function outcomeOf(answer: HttpAnswer): SendOutcome {
  const { status } = answer;
  const { sid, code } = parseBody(answer.body);

  if (status < 300) {
    if (typeof sid === "string" && /^\w{1,64}$/.test(sid)) {
      return { kind: "accepted", providerRef: sid };
    }
    // A whole answer with no id came from something that is not Twilio.
    if (answer.body === undefined) return { kind: "accepted" };
  } else if (status === 429) {
    return { kind: "unavailable", code: "throttled", retryAfterMs: retryAfterMs(answer) };
  } else if (status >= 400 && status < 500 && typeof code === "number") {
    if (status === 401 || CREDENTIAL_ERRORS.has(code)) {
      return { kind: "unavailable", code: "credentials_refused" };
    }
    return { kind: "rejected", code: ourCode(String(code)) };
  }
  // Twilio warns that a retry after a 5xx can duplicate. A bare 4xx may be a proxy's.
  return { kind: "unknown", code: `http_${status}` };
}

function parseBody(body: string | undefined): { sid?: unknown; code?: unknown } {
  try {
    return JSON.parse(body ?? "") ?? {};
  } catch {
    return {};
  }
}
