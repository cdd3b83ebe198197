// What each error answer means. The class decides whether it is retried.
import * as errors from "./errors.ts";

export type ErrorClass = new (failure: errors.Failure) => errors.SendonceError;

export interface Api {
  /** What stands between the base URL and a route. */
  readonly prefix: string;
  /** The names of an error's code and text. */
  readonly fields: { readonly code: string; readonly message: string };
  classOf(status: number, code: string | undefined): ErrorClass;
}

const BY_STATUS: Readonly<Record<number, ErrorClass>> = {
  400: errors.ValidationError,
  401: errors.AuthenticationError,
  403: errors.PermissionError,
  404: errors.NotFoundError,
  408: errors.ConnectionError,
  409: errors.ConflictError,
  413: errors.ValidationError,
  415: errors.ValidationError,
  422: errors.ValidationError,
  429: errors.UnavailableError,
};

const byStatus = (status: number): ErrorClass =>
  BY_STATUS[status] ?? (status >= 500 ? errors.UnavailableError : errors.RequestError);

// A refusal needs its code as well as its status. A proxy's 429 says nothing about the key, and
// a caller who took it for ours would send again under a new one.
const SEND_OUTCOMES: Readonly<Record<string, ErrorClass>> = {
  "402 insufficient_balance": errors.InsufficientBalanceError,
  "403 plan_restricted": errors.RefusedError,
  "409 idempotency_conflict": errors.KeyConflictError,
  "409 idempotency_in_progress": errors.InProgressError,
  "409 send_outcome_unknown": errors.InterruptedSendError,
  "422 recipient_opted_out": errors.OptedOutError,
  "422 sender_not_provisioned": errors.RefusedError,
  "422 country_not_allowed": errors.RefusedError,
  "422 template_not_found": errors.RefusedError,
  "422 template_requires_own_number": errors.RefusedError,
  "429 rate_limited": errors.RateLimitError,
  "429 quota_exceeded": errors.QuotaExceededError,
  "503 send_outcome_unknown": errors.OutcomeUnknownError,
};

const INBOX_OUTCOMES: Readonly<Record<string, ErrorClass>> = {
  "409 idempotency.key_reused": errors.KeyConflictError,
  "409 idempotency.request_in_progress": errors.InProgressError,
  "503 common.send_outcome_unknown": errors.OutcomeUnknownError,
};

export const SEND_API: Api = {
  prefix: "",
  fields: { code: "code", message: "message" },
  classOf: (status, code) => SEND_OUTCOMES[`${status} ${code}`] ?? byStatus(status),
};

export const INBOX_API: Api = {
  prefix: "/api/v1",
  fields: { code: "error_code", message: "detail" },
  classOf: (status, code) => INBOX_OUTCOMES[`${status} ${code}`] ?? byStatus(status),
};
