import type { FastifyInstance } from "fastify";
import type { Static } from "typebox";
import { bindKey } from "../../idempotency/keys.ts";
import { draftMessage, meaningOf } from "../../messages/draft.ts";
import type { Intake, SendResult } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import { ApiError, RETRY_SOON } from "../api-error.ts";
import { JSON_TYPE } from "../json-body.ts";
import { answerOf } from "./answers.ts";
import { unauthorized } from "./auth.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";
import { parseContent, SendBody } from "./send-body.ts";

interface Send {
  Body: Static<typeof SendBody>;
  Headers: { "idempotency-key"?: string };
}

export function sendRoute(app: FastifyInstance, intake: Intake, log: Logger): void {
  app.post<Send>(
    "/messaging/send",
    {
      schema: { body: SendBody },
      onRequest: (request, _, done) => done(keyFormatError(request.headers["idempotency-key"])),
    },
    async ({ id: requestId, caller, headers, body }, reply) => {
      const content = parseContent(body);
      const key = headers["idempotency-key"];
      const result = await intake.send({
        caller,
        key: key ? bindKey(SEND_API_KEYS, caller.accountId, key, meaningOf(content)) : undefined,
        draft: draftMessage(caller.accountId, content),
        answer: (verdict, nowMs) => answerOf(verdict, nowMs, requestId),
      });
      if (result.kind === "outcome_unknown") {
        log.error({ requestId, err: result.cause }, "a send's commit was not confirmed");
      }
      if (!("answer" in result)) throw errorOf(result);

      const { answer } = result;
      if (answer.headers) reply.headers(answer.headers);
      // On the raw response, which keeps the contract's capitals for those who grep for them.
      if (result.kind === "replay") reply.raw.setHeader("Idempotency-Replayed", "true");
      reply.code(answer.status).type(JSON_TYPE);
      return answer.body;
    },
  );
}

/** None of these is stored under the key. */
function errorOf(result: Exclude<SendResult, { answer: unknown }>): ApiError {
  const headers = RETRY_SOON;
  switch (result.kind) {
    case "revoked":
      return unauthorized();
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
      const message =
        "The send may or may not have been accepted. Retry with the same key and body.";
      const fields = { messageId: result.messageId };
      return new ApiError(503, "send_outcome_unknown", message, { headers, fields });
    }
  }
}
