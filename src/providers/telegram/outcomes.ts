import Type, { type Static } from "typebox";
import type { HttpAnswer } from "../http-endpoint.ts";
import { CREDENTIALS_REFUSED, type SendOutcome } from "../provider.ts";
import { jsonReader } from "../wire.ts";

// Telegram's server gives a 429 with this wait to any request that it drops unanswered, even one
// whose message has already gone.
const DROPPED_REQUEST_WAIT_SECONDS = 5;

/** Telegram has no codes finer than the status. Its description is matched, and never passed on. */
const CODES_BY_DESCRIPTION: readonly (readonly [RegExp, string])[] = [
  [/blocked by the user/i, "21610"],
  [/bot was kicked/i, "30004"],
  [/chat not found|user is deactivated/i, "30005"],
];

const Failure = Type.Object({
  ok: Type.Literal(false),
  error_code: Type.Integer(),
  description: Type.String(),
  parameters: Type.Optional(
    Type.Object({
      retry_after: Type.Optional(Type.Integer({ minimum: 1 })),
      migrate_to_chat_id: Type.Optional(Type.Number()),
    }),
  ),
});

const readFailure = jsonReader(Failure);
const readSuccess = jsonReader(
  Type.Object({ ok: Type.Literal(true), result: Type.Object({ message_id: Type.Integer() }) }),
);

export function outcomeOf({ status, body }: HttpAnswer): SendOutcome {
  if (status < 300) {
    const providerRef = readSuccess(body)?.result.message_id.toString();
    // A whole answer with no id came from something that is not Telegram.
    if (providerRef || body === undefined) return { kind: "accepted", providerRef };
  }
  const failure = readFailure(body);
  const refusal = failure?.error_code === status ? refusalOf(failure) : undefined;
  return refusal ?? { kind: "unknown", code: `http_${status}` };
}

function refusalOf(failure: Static<typeof Failure>): SendOutcome | undefined {
  const { error_code: status, description, parameters } = failure;
  if (status === 429) {
    const seconds = parameters?.retry_after;
    if (!seconds || seconds === DROPPED_REQUEST_WAIT_SECONDS) return undefined;
    return { kind: "unavailable", code: "throttled", retryAfterMs: seconds * 1000 };
  }
  // The token is part of the path, so a bad one can also be a 404.
  if (status === 401 || status === 404) return CREDENTIALS_REFUSED;
  if (status !== 400 && status !== 403) return undefined;

  // The bot has been moved to another server, which says nothing against the message.
  if (/logged out$/i.test(description)) return CREDENTIALS_REFUSED;
  if (parameters?.migrate_to_chat_id) return { kind: "rejected", code: "telegram_chat_migrated" };
  const known = CODES_BY_DESCRIPTION.find(([pattern]) => pattern.test(description));
  return { kind: "rejected", code: known?.[1] ?? `telegram_${status}` };
}
