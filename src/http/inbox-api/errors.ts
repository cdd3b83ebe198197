import { ApiError, UnstorableError } from "../api-error.ts";
import type { ErrorFormat } from "../error-handler.ts";
import { JSON_TYPE } from "../json-body.ts";

interface Problem {
  readonly status: number;
  readonly error_code: string;
  readonly detail: string;
}

const VALIDATION_FAILED = { status: 422, error_code: "common.validation_failed" };

/** The errors that both APIs share, as this one words them. Its own codes have a dot already. */
const TRANSLATIONS: Readonly<Record<string, Partial<Problem>>> = {
  validation_error: VALIDATION_FAILED,
  limit_reached: VALIDATION_FAILED,
  unsupported_media_type: VALIDATION_FAILED,
  payload_too_large: { error_code: "request.too_large" },
  idempotency_conflict: { error_code: "idempotency.key_reused" },
  idempotency_in_progress: { error_code: "idempotency.request_in_progress" },
  not_found: { detail: "There is no such route. To push, use POST /api/v1/messages." },
  unauthorized: {
    error_code: "business.invalid_api_key",
    detail: "Authorization must be Bearer, then a space, then a credential's secret.",
  },
};

export function problemOf(error: ApiError): Problem {
  const { status, code, message: detail } = error;
  if (error instanceof UnstorableError)
    return { status: 422, error_code: "request.unstorable_input", detail };
  return {
    status,
    error_code: code.includes(".") ? code : `common.${code}`,
    detail,
    ...TRANSLATIONS[code],
  };
}

export const inboxApiError: ErrorFormat = (error, reply) => {
  const { status, ...body } = problemOf(error);
  reply.code(status).type(JSON_TYPE).send(JSON.stringify(body));
};

export const noSuch = (what: "message" | "key" | "webhook") =>
  new ApiError(404, `${what}.not_found`, `This account has no ${what} with that id.`);
