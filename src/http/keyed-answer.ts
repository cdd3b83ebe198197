import type { FastifyReply } from "fastify";
import type { IntakeResult } from "../messages/intake.ts";
import type { Logger } from "../support/log.ts";
import { ApiError, held, RETRY_SOON } from "./api-error.ts";
import { unauthorized } from "./auth.ts";
import { JSON_TYPE } from "./json-body.ts";

/** Readies the reply to a keyed request of either API and gives its body, or throws its error. */
export function keyedAnswer(reply: FastifyReply, result: IntakeResult, log: Logger): string {
  const { id: requestId, headers } = reply.request;
  if (result.kind === "outcome_unknown") {
    log.error({ requestId, err: result.cause }, "a send's commit was not confirmed");
  }
  if (!("answer" in result)) throw errorOf(result, "idempotency-key" in headers);

  const { answer } = result;
  const ids = answer.messageId ? [answer.messageId] : answer.mentions;
  log.info(
    { requestId, status: answer.status, ids },
    result.kind === "replay" ? "replayed" : "answered",
  );
  if (answer.headers) reply.headers(answer.headers);
  // On the raw response, which keeps the contract's capitals for those who grep for them.
  if (result.kind === "replay") reply.raw.setHeader("Idempotency-Replayed", "true");
  reply.code(answer.status).type(JSON_TYPE);
  return answer.body;
}

/** None of these is stored under the key. */
function errorOf(result: Exclude<IntakeResult, { answer: unknown }>, hasKey: boolean): ApiError {
  const headers = RETRY_SOON;
  switch (result.kind) {
    case "revoked":
      return unauthorized();
    case "held":
      return held();
    case "key_required": {
      const message =
        "This account requires an Idempotency-Key header on every send. Nothing was sent.";
      return new ApiError(400, "idempotency_key_required", message);
    }
    case "conflict": {
      const message =
        "This Idempotency-Key belongs to a different request. Retry with the original body, or use a new key for a new message.";
      return new ApiError(409, "idempotency_conflict", message);
    }
    case "in_progress": {
      const message =
        "The first request with this key is still running. Retry with the same key and body.";
      return new ApiError(409, "idempotency_in_progress", message, { headers });
    }
    case "overloaded": {
      const message = "Too many sends are waiting. Retry with the same key and body.";
      return new ApiError(503, "overloaded", message, { headers });
    }
    case "outcome_unknown": {
      const advice = hasKey
        ? "Retry with the same key and body."
        : "It had no Idempotency-Key, so a retry could send it twice. Look it up first.";
      const message = `The send may or may not have been accepted. ${advice}`;
      const extras = { headers: hasKey ? headers : {}, fields: { messageId: result.messageId } };
      return new ApiError(503, "send_outcome_unknown", message, extras);
    }
  }
}
