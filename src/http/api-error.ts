export interface Detail {
  /** The field at fault, such as `mediaUrls[2]`. Empty for the body as a whole. */
  readonly path: string;
  readonly message: string;
}

export interface ErrorExtras {
  readonly headers?: Readonly<Record<string, string>>;
  /** Added to the body. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

/** A refusal with a stable code. Routes throw it, and the error handler sends it. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly extras: ErrorExtras;

  constructor(status: number, code: string, message: string, extras: ErrorExtras = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.extras = extras;
  }
}

/** Text that no database can hold. The inbox API has a code of its own for it. */
export class UnstorableError extends ApiError {}

export function invalid(path: string, problem: string, Kind = ApiError): ApiError {
  const message = `${path || "The request body"} ${problem}.`;
  const details: Detail[] = [{ path, message }];
  return new Kind(400, "validation_error", message, { fields: { details } });
}

export function notFound(message: string, extras?: ErrorExtras): ApiError {
  return new ApiError(404, "not_found", message, extras);
}

export function limitReached(what: string, limit: number): ApiError {
  return new ApiError(
    422,
    "limit_reached",
    `An account has at most ${limit} ${what}. Delete one first.`,
  );
}

export const RETRY_SOON = { "retry-after": "1" } as const;

export function overloaded(cause: string): ApiError {
  const message = `${cause} Retry with the same key and body.`;
  return new ApiError(503, "overloaded", message, { headers: RETRY_SOON });
}

export function held(): ApiError {
  const message =
    "The database was restored or has failed over, and waits for its operator. Retry later with the same key and body.";
  return new ApiError(503, "awaiting_recovery", message, { headers: { "retry-after": "30" } });
}

export function retryAfter({ retryAtMs }: { readonly retryAtMs: number }, nowMs: number) {
  return { "retry-after": String(Math.ceil((retryAtMs - nowMs) / 1000)) };
}

export function errorFields({ code, message, extras }: ApiError, requestId: string) {
  return { code, message, error: message, requestId, ...extras.fields };
}

export const errorBody = (error: ApiError, requestId: string): string =>
  JSON.stringify(errorFields(error, requestId));

/** For an item of a batch, whose fault must not fail the rest. */
export function orError<Value>(parse: () => Value): Value | ApiError {
  try {
    return parse();
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}
