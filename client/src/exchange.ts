// One try: one request, and what its answer or its lack of one means.
import { ConnectionError, type Failure, RequestError } from "./errors.ts";
import { type Request, type Response, send, TIMEOUT } from "./http.ts";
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
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);

/** `proof` is a field that the route's success has, and that a stranger's 200 would lack. */
export function exchange(api: Api, request: Request, proof?: string): Promise<Success | Setback> {
  return send(request).then((response) => answered(api, response, proof), unanswered);
}

function answered(
  api: Api,
  { status, headers, text }: Response,
  proof?: string,
): Success | Setback {
  const isSuccess = status < 300;
  const body = parseObject(text);
  if (isSuccess && (proof ? body && proof in body : body || status === 204)) {
    return { body, replayed: headers["idempotency-replayed"] === "true" };
  }
  const field = (name: string) => (typeof body?.[name] === "string" ? body[name] : undefined);
  const code = field(api.fields.code);
  return {
    Class: isSuccess ? ConnectionError : status < 400 ? RequestError : api.classOf(status, code),
    code: code ?? `http_${status}`,
    message:
      field(api.fields.message) ??
      `The answer, a ${status}, is not Sendonce's. Check the client's url.`,
    // A proxy may have passed the request on before it gave its own answer.
    leavesDoubt: !code || status === 409 || status >= 500,
    status,
    body,
    requestId: headers["x-request-id"]?.toString(),
    messageId: field("messageId"),
    retryAfterMs: retryAfterOf(headers["retry-after"]),
  };
}

function unanswered(cause: Error & { code?: string }): Setback {
  const { code = "", message } = cause;
  return {
    Class: ConnectionError,
    code: code === TIMEOUT ? code : "connection_failed",
    message: `No answer came from Sendonce: ${message || code}`,
    leavesDoubt: !NEVER_CONNECTED.has(code),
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
function retryAfterOf(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
