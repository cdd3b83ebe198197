// Bounds the memory that request bodies take, so that no crowd and no slow client can exhaust it.
import { Transform } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { overloaded } from "./api-error.ts";

/** So much of each body is always let in: the limit on connections bounds that. */
const FREE_BYTES = 16 * 1024;
const MAX_BYTES_HELD = 48 * 1024 * 1024;
/** So that one account, or strangers all together, cannot shut out the rest. */
const MAX_BYTES_HELD_FOR_ONE = MAX_BYTES_HELD / 2;
/** An upload that falls behind this, after its first second, gives way when there is no room. */
const MIN_BYTES_PER_MS = 1000;

const NO_ROOM = overloaded("Too many large requests are being read.");

type Owner = number | "operator" | "strangers";

interface Body {
  readonly owner: Owner;
  readonly stream: Transform;
  /** When it will have fallen behind, unless more of it comes. */
  slowAtMs: number;
  bytes: number;
}

/** Bytes count from when they arrive until their request is answered. Declaring a length reserves nothing. */
class HeldBodies {
  readonly arriving = new Set<Body>();
  readonly #heldFor = new Map<Owner, number>();
  #held = 0;

  makeRoom(owner: Owner, bytes: number): boolean {
    const hasShare = () => (this.#heldFor.get(owner) ?? 0) + bytes <= MAX_BYTES_HELD_FOR_ONE;
    const fits = () => hasShare() && this.#held + bytes <= MAX_BYTES_HELD;
    for (const body of this.arriving) {
      if (fits()) break;
      const isInTheWay = body.bytes > 0 && (body.owner === owner || hasShare());
      if (isInTheWay && body.slowAtMs < performance.now()) this.refuse(body);
    }
    return fits();
  }

  add(body: Body, bytes: number): void {
    body.bytes += bytes;
    this.#held += bytes;
    this.#heldFor.set(body.owner, (this.#heldFor.get(body.owner) ?? 0) + bytes);
  }

  release(body: Body): void {
    this.arriving.delete(body);
    this.add(body, -body.bytes);
  }

  refuse(body: Body): void {
    this.release(body);
    body.stream.destroy(NO_ROOM);
  }
}

export function limitBodies(app: FastifyInstance): void {
  const bodies = new HeldBodies();

  app.addHook("preParsing", (request, reply, payload, done) => {
    const declared = Number(request.headers["content-length"] ?? 0);
    if (declared <= FREE_BYTES && !request.headers["transfer-encoding"]) return done();
    const { socket } = request.raw;
    // One that is too large for its route is about to be refused unread.
    if (declared > request.routeOptions.bodyLimit || socket.destroyed) return done();
    const owner = ownerOf(request);
    if (declared > 0 && !bodies.makeRoom(owner, declared - FREE_BYTES)) return done(NO_ROOM);

    let received = 0;
    const stream = new Transform({
      transform(chunk: Buffer, _, pass) {
        received += chunk.length;
        body.slowAtMs += chunk.length / MIN_BYTES_PER_MS;
        const counted = Math.min(chunk.length, received - FREE_BYTES);
        if (counted <= 0) return pass(null, chunk);
        if (!bodies.makeRoom(owner, counted) || stream.destroyed) return bodies.refuse(body);
        bodies.add(body, counted);
        pass(null, chunk);
      },
    });
    const body: Body = { owner, stream, slowAtMs: performance.now() + 1000, bytes: 0 };
    bodies.arriving.add(body);
    // The parser hears of errors, but a body that no parser reads has no other listener.
    stream.on("error", () => {}).on("finish", () => bodies.arriving.delete(body));

    // A pipelined request's answer never closes if its socket goes first.
    const release = () => {
      socket.off("close", release);
      reply.raw.off("finish", release);
      bodies.release(body);
      payload.unpipe(stream).resume();
    };
    socket.on("close", release);
    reply.raw.on("finish", release);
    done(null, payload.pipe(stream));
  });
}

function ownerOf(request: FastifyRequest): Owner {
  return request.caller?.accountId ?? (request.admin ? "operator" : "strangers");
}
