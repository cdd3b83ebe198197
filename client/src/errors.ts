/** What to do next. Only `new_key` ever calls for another idempotency key. */
export type Remedy =
  /** Call again later, with the same key and body. */
  | "retry"
  /** Mend the request or the credential, and keep the key. */
  | "fix"
  /** The refusal is stored under the key. Once its cause is gone, send under a new one. */
  | "new_key"
  /** A person must find out what happened. Send no replacement. */
  | "investigate";

export interface Failure {
  readonly message: string;
  readonly code: string;
  readonly mayHaveBeenSent: boolean;
  readonly tries: number;
  readonly idempotencyKey?: string | undefined;
  readonly status?: number | undefined;
  readonly requestId?: string | undefined;
  readonly messageId?: string | undefined;
  readonly retryAfterMs?: number | undefined;
  readonly body?: unknown;
  readonly cause?: unknown;
}

export abstract class SendonceError extends Error {
  abstract readonly remedy: Remedy;
  /** The API's code, or `connection_failed`, `timeout`, `aborted` or `http_502`. */
  readonly code: string;
  /** False only when it is certain that nothing was accepted under the key. */
  readonly mayHaveBeenSent: boolean;
  /** The caller's, or the one that the client made. */
  readonly idempotencyKey: string | undefined;
  /** Absent when there was no answer. */
  readonly status: number | undefined;
  /** Of the last try that the server answered. */
  readonly requestId: string | undefined;
  /** The message that may have been accepted, if the server named one. */
  readonly messageId: string | undefined;
  readonly retryAfterMs: number | undefined;
  readonly tries: number;
  /** The answer's JSON. */
  readonly body: unknown;

  constructor(failure: Failure) {
    super(failure.message, failure.cause === undefined ? {} : { cause: failure.cause });
    this.name = new.target.name;
    this.code = failure.code;
    this.mayHaveBeenSent = failure.mayHaveBeenSent;
    this.idempotencyKey = failure.idempotencyKey;
    this.status = failure.status;
    this.requestId = failure.requestId;
    this.messageId = failure.messageId;
    this.retryAfterMs = failure.retryAfterMs;
    this.tries = failure.tries;
    this.body = failure.body;
  }
}

/** What the client retries. It is thrown when the retries have run out. */
export abstract class TransientError extends SendonceError {
  readonly remedy = "retry";
}
/** No answer came, or only part of one. */
export class ConnectionError extends TransientError {}
/** A 5xx, or a 429 that is not stored under the key. */
export class UnavailableError extends TransientError {}
/** The first request with this key is still running. */
export class InProgressError extends TransientError {}
/** The server does not know whether it accepted the send. */
export class OutcomeUnknownError extends TransientError {}

/** The caller's signal ended the call. */
export class AbortedError extends SendonceError {
  readonly remedy = "retry";
}

/** Turned back before the key was looked up, or for a reason that leaves it as it was. */
export class RequestError extends SendonceError {
  readonly remedy = "fix";
}
export class ValidationError extends RequestError {}
export class AuthenticationError extends RequestError {}
export class PermissionError extends RequestError {}
export class NotFoundError extends RequestError {}
/** The key belongs to a different request. */
export class KeyConflictError extends RequestError {}
/** The state of things forbids it: a name is taken, or it is too late to cancel. */
export class ConflictError extends RequestError {}

/** The send API refused for good, and nothing was sent. */
export class RefusedError extends SendonceError {
  readonly remedy = "new_key";
}
export class InsufficientBalanceError extends RefusedError {}
export class RateLimitError extends RefusedError {}
export class QuotaExceededError extends RefusedError {}
export class OptedOutError extends RefusedError {}

/** The 409 `send_outcome_unknown`. Give the operator `messageId` and `requestId`. */
export class InterruptedSendError extends SendonceError {
  readonly remedy = "investigate";
}
