import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Static, TSchema } from "typebox";
import { type Answer, bindKey } from "../../idempotency/keys.ts";
import type { Intake, KeyedOperation, KeyedRequest } from "../../messages/intake.ts";
import type { Rehearsal } from "../../messages/rehearsals.ts";
import type { Logger } from "../../support/log.ts";
import { keyedAnswer } from "../keyed-answer.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";

export interface KeyedRoute<Body extends TSchema, Input, Verdict> {
  readonly path: string;
  readonly body: Body;
  readonly bodyLimit?: number;
  readonly operation: KeyedOperation<Input, Verdict>;
  /** Throws for bad input, which leaves the key unused. `meaning` is what the key binds. */
  parse(
    body: Static<Body>,
    request: FastifyRequest,
  ): { input: Input; meaning: unknown; itemKeys?: KeyedRequest<Input, Verdict>["itemKeys"] };
  /** The answer that is stored under the key. */
  answer(verdict: Verdict, nowMs: number, requestId: string): Answer;
  /** What the recipient asks to go wrong, if this answer accepted a sandbox send. */
  rehearsal?(input: Input, answer: Answer): Promise<Rehearsal | undefined> | undefined;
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
        const { input, meaning, itemKeys } = route.parse(request.body as Static<Body>, request);
        const key = request.headers["idempotency-key"];
        const result = await intake.take(route.operation, {
          caller,
          key: key ? bindKey(SEND_API_KEYS, caller.accountId, key, meaning) : undefined,
          itemKeys,
          sends: itemKeys?.length,
          input,
          answer: (verdict, nowMs) => route.answer(verdict, nowMs, requestId),
        });
        const rehearsal = "answer" in result ? route.rehearsal?.(input, result.answer) : undefined;
        return keyedAnswer(reply, result, log, rehearsal && (await rehearsal));
      },
    );
  };
}
