import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { DatabaseError } from "../db/engine.ts";
import { InputError, NotFoundError, TakenError } from "../support/input-error.ts";
import type { Logger } from "../support/log.ts";
import { ApiError, errorBody, invalid, notFound, RETRY_SOON } from "./api-error.ts";
import { JSON_TYPE } from "./json-body.ts";
import { describeSchemaError } from "./validation.ts";

/** How one part of the server puts an error on the wire. */
export type ErrorFormat = (error: ApiError, reply: FastifyReply) => void;

export const sendApiError: ErrorFormat = (error, reply) => {
  reply.code(error.status).type(JSON_TYPE).send(errorBody(error, reply.request.id));
};

export function errorHandler(log: Logger, send: ErrorFormat) {
  return (err: FastifyError, request: FastifyRequest, reply: FastifyReply): void => {
    const known = asApiError(err, request);
    if (!known || err instanceof DatabaseError) {
      // The route's pattern, not the URL, which may hold a recipient or a key.
      log.error({ err, requestId: request.id, route: request.routeOptions.url }, "request failed");
    }
    const error = known ?? new ApiError(500, "internal_error", "Something went wrong on our side.");
    send(error, reply.headers({ ...error.extras.headers, "x-request-id": request.id }));
  };
}

const UNREADABLE: Readonly<Record<string, ApiError>> = {
  HPE_HEADER_OVERFLOW: new ApiError(
    431,
    "headers_too_large",
    "The headers are larger than 16 KiB.",
  ),
  ERR_HTTP_REQUEST_TIMEOUT: new ApiError(408, "request_timeout", "The request came too slowly."),
};

/** For what never became a request, so there is only the socket to answer on. */
export function answerUnreadable(cause: { code: string }, socket: Socket, requestId: string): void {
  const message = "This is not valid HTTP. A header may hold a control character.";
  const error = UNREADABLE[cause.code] ?? new ApiError(400, "validation_error", message);
  const body = errorBody(error, requestId);
  const head = [
    `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`,
    `content-type: ${JSON_TYPE}`,
    `content-length: ${body.length}`,
    `x-request-id: ${requestId}`,
    "connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}

function asApiError(error: FastifyError, request: FastifyRequest): ApiError | undefined {
  if (error instanceof ApiError) return error;
  if (error instanceof NotFoundError) return notFound(error.message);
  if (error instanceof TakenError) return new ApiError(409, "already_exists", error.message);
  if (error instanceof InputError) return new ApiError(400, "validation_error", error.message);
  if (error instanceof DatabaseError) {
    const message = "The database is unavailable. Retry with the same key and body.";
    return new ApiError(503, "service_unavailable", message, { headers: RETRY_SOON });
  }
  if (error.validation?.[0]) return invalid(...describeSchemaError(error.validation[0]));

  const status = error.statusCode ?? 500;
  if (status === 413) {
    const message = `The request body is larger than ${request.routeOptions.bodyLimit} bytes.`;
    return new ApiError(413, "payload_too_large", message);
  }
  if (status === 415) {
    return new ApiError(415, "unsupported_media_type", "Content-Type must be application/json.");
  }
  return status < 500 ? new ApiError(status, "validation_error", error.message) : undefined;
}
