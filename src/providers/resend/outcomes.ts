import Type from "typebox";
import { type HttpAnswer, retryAfterMs } from "../http-endpoint.ts";
import { CREDENTIALS_REFUSED, type SendOutcome } from "../provider.ts";
import { jsonReader } from "../wire.ts";

export const EmailId = Type.String({ pattern: "^[\\w-]{1,64}$" });

/** One of Resend's names for an error. Nothing else may become part of a code. */
export const ERROR_NAME = /^[a-z_]{1,48}$/;

const KEY_ERRORS = new Set([
  "invalid_api_key",
  "restricted_api_key",
  "suspended_api_key",
  "invalid_permission",
]);

const readSuccess = jsonReader(Type.Object({ id: EmailId }));
const readError = jsonReader(
  Type.Object({ name: Type.String({ pattern: ERROR_NAME.source }), message: Type.String() }),
);

export function outcomeOf(answer: HttpAnswer): SendOutcome {
  const { status, body } = answer;
  const unexplained = { kind: "unknown", code: `http_${status}` } as const;
  if (status < 300) {
    const providerRef = readSuccess(body)?.id;
    // A whole answer with no id came from something that is not Resend.
    return providerRef || body === undefined ? { kind: "accepted", providerRef } : unexplained;
  }

  const error = readError(body);
  if (!error) return unexplained;
  const code = `resend_${error.name}`;
  switch (status) {
    case 401:
      return CREDENTIALS_REFUSED;
    case 400:
    case 403:
    case 422:
      // A malformed key is a `validation_error` like any other, but for its message.
      if (KEY_ERRORS.has(error.name) || error.message === "API key is invalid") {
        return CREDENTIALS_REFUSED;
      }
      // The sender's domain is not verified. Other senders' may be, so the queue is not held.
      if (status === 403 && error.name === "validation_error") {
        return { kind: "rejected", code: "21611" };
      }
      return { kind: "rejected", code };
    case 404:
    case 405:
      // The base URL is wrong.
      return { kind: "unavailable", code };
    case 409:
      // Another call holds this key, and that one may have sent the email.
      return { kind: "unknown", code };
    case 429:
      return {
        kind: "unavailable",
        code: error.name === "rate_limit_exceeded" ? "throttled" : code,
        retryAfterMs: retryAfterMs(answer),
      };
    default:
      return unexplained;
  }
}
