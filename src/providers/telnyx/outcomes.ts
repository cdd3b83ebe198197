import Type from "typebox";
import { type HttpAnswer, retryAfterMs } from "../http-endpoint.ts";
import { CREDENTIALS_REFUSED, type SendOutcome } from "../provider.ts";
import { jsonReader } from "../wire.ts";
import { ourCode, telnyxCodeOf } from "./codes.ts";
import { MessageId, TelnyxError } from "./fields.ts";

const REFUSAL_STATUSES = new Set([400, 401, 402, 403, 404, 422, 429]);

/** A key that is wrong, not allowed to send, revoked or expired. */
const CREDENTIAL_ERRORS = new Set(["10009", "10010", "20001", "20002", "20006"]);

/** These say nothing against the message, which can go once the fault is mended. */
const PASSING_ERRORS = new Set([
  "10005", // No such resource: a wrong baseUrl or profile id.
  "20012", // The account is inactive.
  "20013", // The account is blocked.
  "20014", // The account is unverified.
  "20100", // The account has no funds.
  "40312", // The profile is turned off.
  "40314", // Messaging is turned off for the account.
  "40318", // The sender's queue is full.
  "40333", // The profile has reached its spending limit.
]);

/** An unexpected error and a timeout. Neither says how far the message got. */
const INTERNAL_ERRORS = new Set(["10007", "10008"]);

const readSuccess = jsonReader(Type.Object({ data: Type.Object({ id: MessageId }) }));
const readErrors = jsonReader(Type.Object({ errors: Type.Array(TelnyxError) }));

export function outcomeOf(answer: HttpAnswer): SendOutcome {
  const { status, body } = answer;
  if (status < 300) {
    const providerRef = readSuccess(body)?.data.id;
    // A whole answer with no id came from something that is not Telnyx.
    if (providerRef || body === undefined) return { kind: "accepted", providerRef };
  } else if (REFUSAL_STATUSES.has(status)) {
    const code = telnyxCodeOf(readErrors(body)?.errors[0]);
    if (code && !INTERNAL_ERRORS.has(code)) return refusalOf(answer, code);
  }
  // Telnyx advises a retry after a 5xx, but does not promise that nothing was sent.
  return { kind: "unknown", code: `http_${status}` };
}

function refusalOf(answer: HttpAnswer, code: string): SendOutcome {
  const { status } = answer;
  if (status === 402 || PASSING_ERRORS.has(code)) {
    return { kind: "unavailable", code: ourCode(code), retryAfterMs: retryAfterMs(answer) };
  }
  if (status === 429 || code === "10011") {
    return { kind: "unavailable", code: "throttled", retryAfterMs: retryAfterMs(answer) };
  }
  if (status === 401 || CREDENTIAL_ERRORS.has(code)) return CREDENTIALS_REFUSED;
  return { kind: "rejected", code: ourCode(code) };
}
