import type { FastifyInstance, FastifyRequest } from "fastify";
import { type Answer, bindKey } from "../../idempotency/keys.ts";
import type { Intake, KeyedOperation, KeyedRequest } from "../../messages/intake.ts";
import type { Rehearsal } from "../../messages/rehearsals.ts";
import { DAY_MS } from "../../support/clock.ts";
import type { Logger } from "../../support/log.ts";
import { type ApiError, invalid } from "../api-error.ts";
import { keyedAnswer } from "../keyed-answer.ts";
import { problemOf } from "./errors.ts";

type InboxRequest = FastifyRequest<{
  Params: { id: string; email: string };
  Headers: { "idempotency-key"?: string };
}>;

interface Work<Input, Verdict>
  extends Pick<KeyedRequest<Input, Verdict>, "input" | "answer" | "sends"> {
  readonly operation: KeyedOperation<Input, Verdict>;
  /** Does, in commits of its own, what would make the operation's commit too long. */
  leadUp?(request: Pick<KeyedRequest<Input, Verdict>, "caller" | "key">): Promise<void>;
  /** What the key binds. */
  readonly meaning: unknown;
  /** Keys clash only within the route, and within this part of it. */
  readonly subScope?: string;
  /** What the recipient asks to go wrong, should the push go to the sandbox. */
  readonly rehearsal?: Rehearsal;
}

interface RouteOptions {
  readonly bodyLimit?: number;
  readonly maxKeyLength?: number;
  readonly isKeyOptional?: boolean;
}

/** `prepare` throws for bad input, which leaves the key unused. */
export type AddKeyedRoute = <Input, Verdict>(
  path: string,
  options: RouteOptions,
  prepare: (request: InboxRequest) => Work<Input, Verdict> | Promise<Work<Input, Verdict>>,
) => void;

export function keyedRoutes(app: FastifyInstance, intake: Intake, log: Logger): AddKeyedRoute {
  return (path, { bodyLimit, maxKeyLength = 255, isKeyOptional }, prepare) => {
    function keyError(key: string | undefined): ApiError | undefined {
      const header = "The Idempotency-Key header";
      if (!key) return isKeyOptional ? undefined : invalid(header, "is required");
      return key.length > maxKeyLength
        ? invalid(header, `must be at most ${maxKeyLength} characters`)
        : undefined;
    }

    app.post(
      path,
      {
        bodyLimit,
        onRequest: (request: InboxRequest, _, done) =>
          done(keyError(request.headers["idempotency-key"])),
      },
      async (request: InboxRequest, reply) => {
        const { caller, headers } = request;
        const {
          operation,
          leadUp,
          input,
          answer,
          meaning,
          sends,
          subScope = "",
          rehearsal,
        } = await prepare(request);
        const policy = { scope: path + subScope, keepMs: DAY_MS, storesRefusals: false };
        const typed = headers["idempotency-key"];
        const key = typed ? bindKey(policy, caller.accountId, typed, meaning) : undefined;
        if (leadUp) await leadUp({ caller, key });
        const result = await intake.take(operation, { caller, key, input, answer, sends });
        const isRehearsed =
          rehearsal && "answer" in result && JSON.parse(result.answer.body).sandbox;
        return keyedAnswer(reply, result, log, isRehearsed ? rehearsal : undefined);
      },
    );
  };
}

export const ok = (body: object): Answer => ({ status: 200, body: JSON.stringify(body) });

/** It is not stored, so its key stays free. */
export function refusal(error: ApiError): Answer {
  const { status, ...body } = problemOf(error);
  return { status, body: JSON.stringify(body) };
}
