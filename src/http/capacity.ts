// Bounds what callers can make a node hold, so that no crowd and no slow client can exhaust it.
import type { Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { overloaded } from "./api-error.ts";

/** A smaller body is always let in: the limit on connections bounds those. */
const SMALL_BODY_BYTES = 16 * 1024;
const MAX_BYTES_HELD = 48 * 1024 * 1024;
/** So that one account, or strangers all together, cannot shut out the rest. */
const MAX_BYTES_HELD_FOR_ONE = MAX_BYTES_HELD / 2;

/** A large body is counted from before it is read until it is answered. Past the limit it is not read. */
export function limitBodies(app: FastifyInstance): void {
  const heldFor = new Map<number | string, number>();
  let held = 0;
  function add(owner: number | string, bytes: number): void {
    held += bytes;
    heldFor.set(owner, (heldFor.get(owner) ?? 0) + bytes);
  }

  app.addHook("preParsing", (request, reply, _, done) => {
    const bytes = bodySizeOf(request);
    if (bytes <= SMALL_BODY_BYTES) return done();
    const owner = request.caller?.accountId ?? (request.admin ? "operator" : "strangers");
    if (held + bytes > MAX_BYTES_HELD || (heldFor.get(owner) ?? 0) + bytes > MAX_BYTES_HELD_FOR_ONE)
      return done(overloaded("Too many large requests are being read."));
    const { socket } = request.raw;
    if (socket.destroyed) return done();
    add(owner, bytes);
    // A pipelined request's answer never closes if its socket goes first.
    const release = () => {
      socket.off("close", release);
      reply.raw.off("finish", release);
      add(owner, -bytes);
    };
    socket.on("close", release);
    reply.raw.on("finish", release);
    done();
  });
}

/** One of unknown length may be as large as its route allows. One that is larger is refused unread. */
function bodySizeOf(request: FastifyRequest): number {
  const { "content-length": length, "transfer-encoding": encoding } = request.headers;
  if (encoding) return request.routeOptions.bodyLimit;
  const bytes = Number(length ?? 0);
  return bytes > SMALL_BODY_BYTES && bytes > request.routeOptions.bodyLimit ? 0 : bytes;
}

/**
 * At the limit, a new connection takes the place of the oldest that is not waiting for us. So
 * clients that connect and dawdle push out each other, and not those that come after them.
 */
export function limitConnections(server: Server, max: number): void {
  const latestAnswers = new Map<Socket, ServerResponse | undefined>();
  server.on("request", ({ socket }, response) => {
    if (latestAnswers.has(socket)) latestAnswers.set(socket, response);
  });
  server.on("connection", (socket: Socket) => {
    latestAnswers.set(socket, undefined);
    socket.on("close", () => latestAnswers.delete(socket));
    if (latestAnswers.size <= max) return;
    for (const [oldest, answer] of latestAnswers) {
      if (answer?.req.complete && !answer.writableEnded) continue;
      latestAnswers.delete(oldest);
      return void oldest.destroy();
    }
  });
}
