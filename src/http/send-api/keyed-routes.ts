import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Static, TSchema } from "typebox";
import { type Answer, bindKey } from "../../idempotency/keys.ts";
import type { Intake, IntakeResult, KeyedOperation } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import { ApiError, RETRY_SOON } from "../api-error.ts";
import { JSON_TYPE } from "../json-body.ts";
import { unauthorized } from "./auth.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";

export interface KeyedRoute<Body extends TSchema, Input, Verdict> {
  readonly path: string;
  readonly body: Body;
  readonly bodyLimit?: number;
  readonly operation: KeyedOperation<Input, Verdict>;
  /** Throws for bad input, which leaves the key unused. `meaning` is what the key binds. */
  parse(body: Static<Body>, request: FastifyRequest): { input: Input; meaning: unknown };
  /** The answer that is stored under the key. */
  answer(verdict: Verdict, nowMs: number, requestId: string): Answer;
}

export type AddKeyedRoute = <Body extends TSchema, Input, Verdict>(
  route: KeyedRoute<Body, Input, Verdict>,
) => void;

/** Every route that honours `Idempotency-Key` does so through this, in the account's one namespace. */
export function keyedRoutes(app: FastifyInstance, intake: Intake, log: Logger): AddKeyedRoute {
  return <Body extends TSchema, Input, Verdict>(route: KeyedRoute<Body, Input, Verdict>) => {
    app.post<{ Headers: { "idempotency-key"?: string } }>(
      route.path,
      {
        schema: { body: route.body },
        bodyLimit: route.bodyLimit,
        onRequest: (request, _, done) => done(keyFormatError(request.headers["idempotency-key"])),
      },
      async (request, reply) => {
        const { id: requestId, caller } = request;
        const { input, meaning } = route.parse(request.body as Static<Body>, request);
        const key = request.headers["idempotency-key"];
        const result = await intake.take(route.operation, {
          caller,
          key: key ? bindKey(SEND_API_KEYS, caller.accountId, key, meaning) : undefined,
          input,
          answer: (verdict, nowMs) => route.answer(verdict, nowMs, requestId),
        });
        if (result.kind === "outcome_unknown") {
          log.error({ requestId, err: result.cause }, "a send's commit was not confirmed");
        }
        if (!("answer" in result)) throw errorOf(result, key !== undefined);

        const { answer } = result;
        if (answer.headers) reply.headers(answer.headers);
        // On the raw response, which keeps the contract's capitals for those who grep for them.
        if (result.kind === "replay") reply.raw.setHeader("Idempotency-Replayed", "true");
        reply.code(answer.status).type(JSON_TYPE);
        return answer.body;
      },
    );
  };
}

/** None of these is stored under the key. */
function errorOf(result: Exclude<IntakeResult, { answer: unknown }>, hasKey: boolean): ApiError {
  const headers = RETRY_SOON;
  switch (result.kind) {
    case "revoked":
      return unauthorized();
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
