import type { FastifyReply, onRequestHookHandler } from "fastify";
import { IN_PROGRESS } from "../idempotency/running-keys.ts";
import type { Intake, IntakeResult } from "../messages/intake.ts";
import type { Rehearsal } from "../messages/rehearsals.ts";
import type { Logger } from "../support/log.ts";
import { ApiError, held, overloaded, RETRY_SOON } from "./api-error.ts";
import { unauthorized } from "./auth.ts";
import { JSON_TYPE } from "./json-body.ts";

type Answered = Extract<IntakeResult, { answer: unknown }>;

/**
 * Readies the reply to a keyed request of either API and gives its body, or throws its error.
 * `rehearsal` is what the recipient of a sandbox send asks to go wrong.
 */
export function keyedAnswer(
  reply: FastifyReply,
  result: IntakeResult,
  log: Logger,
  rehearsal?: Rehearsal,
): string {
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
  if (rehearsal) rehearse(rehearsal, reply, result);
  if (answer.headers) reply.headers(answer.headers);
  // On the raw response, which keeps the contract's capitals for those who grep for them.
  if (result.kind === "replay") reply.raw.setHeader("Idempotency-Replayed", "true");
  reply.code(answer.status).type(JSON_TYPE);
  return answer.body;
}

/** Turns a request away before its body is read, which is most of what it would cost. */
export function shedding(intake: Intake): onRequestHookHandler {
  const error = errorOf({ kind: "overloaded" }, true);
  return (_, __, done) => done(intake.isFull ? error : undefined);
}

/** The send is accepted, and its caller is not told. A retry with its key gets the replay. */
function rehearse(rehearsal: Rehearsal, reply: FastifyReply, { kind, answer }: Answered): void {
  const { messageId } = answer;
  // Only the send API has this answer, and no retry changes it.
  if (rehearsal === "interrupted" && messageId) {
    const message = "The send was interrupted and needs investigating. Do not send a replacement.";
    throw new ApiError(409, "send_outcome_unknown", message, { fields: { messageId } });
  }
  if (kind === "replay") return;
  const hasKey = "idempotency-key" in reply.request.headers;
  if (rehearsal === "answer-lost") reply.raw.destroy();
  if (rehearsal === "in-progress") throw errorOf(IN_PROGRESS, hasKey);
  if (rehearsal === "outcome-unknown")
    throw errorOf({ kind: "outcome_unknown", messageId, cause: new Error(rehearsal) }, hasKey);
}

/** None of these is stored under the key. */
export function errorOf(result: Exclude<IntakeResult, Answered>, hasKey: boolean): ApiError {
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
    case "overloaded":
      return overloaded("Too many sends are waiting.");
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
