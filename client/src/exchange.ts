// One try: one request, and what its answer or its lack of one means.
import { ConnectionError, type Failure, RequestError } from "./errors.ts";
import type { Api, ErrorClass } from "./outcomes.ts";

export interface Success {
  readonly body: unknown;
  readonly replayed: boolean;
}

export interface Setback extends Omit<Failure, "mayHaveBeenSent" | "tries" | "idempotencyKey"> {
  readonly Class: ErrorClass;
  /** Something may have been accepted, by this try or by one that it met. */
  readonly leavesDoubt: boolean;
}

/** These fail before a byte is written. */
const NEVER_CONNECTED = new Set([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "UND_ERR_CONNECT_TIMEOUT",
]);

export async function exchange(
  api: Api,
  send: () => Promise<Response>,
): Promise<Success | Setback> {
  let response: Response;
  let text: string;
  try {
    response = await send();
    text = await response.text();
  } catch (cause) {
    return unanswered(cause);
  }

  const { status, headers } = response;
  const body = parseObject(text);
  if (status === 204 || (response.ok && body)) {
    return { body, replayed: headers.get("idempotency-replayed") === "true" };
  }
  const field = (name: string) => (typeof body?.[name] === "string" ? body[name] : undefined);
  const code = field(api.fields.code);
  const strayed = response.ok ? "is not JSON" : "is not Sendonce's";
  return {
    Class: response.ok ? ConnectionError : status < 400 ? RequestError : api.classOf(status, code),
    code: code ?? `http_${status}`,
    message:
      field(api.fields.message) ?? `The answer, a ${status}, ${strayed}. Check the client's url.`,
    // A proxy may have passed the request on before it gave its own answer.
    leavesDoubt: !code || status === 409 || status >= 500,
    status,
    body,
    requestId: headers.get("x-request-id") ?? undefined,
    messageId: field("messageId"),
    retryAfterMs: retryAfterOf(headers.get("retry-after")),
  };
}

function unanswered(cause: unknown): Setback {
  const { name, message, cause: reason }: Error = Object(cause);
  const { code }: { code?: string } = Object(reason);
  return {
    Class: ConnectionError,
    code: name === "TimeoutError" ? "timeout" : "connection_failed",
    message: `No answer came from Sendonce: ${code ?? Object(reason).message ?? message}`,
    leavesDoubt: !NEVER_CONNECTED.has(code ?? ""),
    cause,
  };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return value && typeof value === "object" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The header holds seconds, or a date. */
function retryAfterOf(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
