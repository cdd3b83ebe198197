// Bounds what connections can make a node hold, whether their clients are many, slow or not reading.
import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance } from "fastify";

/** Each pipelined request's answer is held in memory until the client has read those before it. */
const MAX_PIPELINED = 16;
const SILENCE_MS = 30_000;

interface Connection {
  latest?: ServerResponse;
  pipelined: number;
}

const isWaitingForUs = ({ latest }: Connection) => latest?.req.complete && !latest.headersSent;

/**
 * At the limit, a new connection takes the place of the one whose last request is oldest. So clients
 * that connect and dawdle push out each other, and not those that are at work.
 */
export function limitConnections(app: FastifyInstance, max: number): void {
  const connections = new Map<Socket, Connection>();

  app.server.on("connection", (socket: Socket) => {
    connections.set(socket, { pipelined: 0 });
    socket.on("close", () => connections.delete(socket));
    if (connections.size <= max) return;
    for (const [oldest, connection] of connections) {
      if (isWaitingForUs(connection)) continue;
      connections.delete(oldest);
      return void oldest.destroy();
    }
  });

  app.server.setTimeout(SILENCE_MS, (socket: Socket) => {
    const connection = connections.get(socket);
    if (!connection || !isWaitingForUs(connection)) socket.destroy();
  });

  app.addHook("onRequest", ({ raw: { socket } }, reply, done) => {
    const connection = connections.get(socket);
    if (!connection) return done();
    connections.delete(socket);
    connections.set(socket, connection);
    connection.latest = reply.raw;
    // An answer gets the socket when those before it have been written.
    if (reply.raw.socket) return done();
    reply.raw.once("socket", () => (connection.pipelined -= 1));
    connection.pipelined += 1;
    if (connection.pipelined > MAX_PIPELINED) socket.destroy();
    else done();
  });
}
