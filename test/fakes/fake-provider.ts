import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "../support/ports.ts";

/**
 * A provider on a loopback socket, with its own record of what it took. Each kind adds:
 *
 * - `settings`: its section of the configuration.
 * - `sample`: `{ channel, from, to }`, addresses that it can send from and to.
 * - `receipt(call, outcome, { forged, recipient })`, if it sends receipts. `outcome` is "sent",
 *   "delivered", "undelivered" or "read".
 * - `reply({ id, from, to, text }, { forged, callbackUrl })`, if it passes replies on.
 *
 * Both give a signed callback as `{ search, headers, body }`, with the wrong secret if `forged`.
 *
 * A call has `recipients` and `text`, and these ways to end: `confirm()`, `reject()` for good,
 * `throttle(seconds)`, `refuseLogin()` and `hangUp()`.
 */
export class FakeProvider {
  /** Every send that arrived whole. */
  calls = [];
  /** Those that it took, and so would have delivered. */
  accepted = [];
  port = 0;
  #script = [];
  #usually = (call) => call.accept();
  #sockets = new Set();
  #server;

  /** Takes a `net.Server` or an `http.Server` that is not yet listening. */
  constructor(server) {
    this.#server = server.on("connection", (socket) => {
      this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
    });
  }

  get bodies() {
    return this.accepted.map((call) => call.text);
  }

  async start() {
    this.port = await listen(this.#server, this.port);
    return this;
  }

  /** Refuses connections until it is started again. */
  async stop() {
    if (!this.#server.listening) return;
    const closed = once(this.#server.close(), "close");
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }

  /** One behaviour for each of the next calls. */
  next(...behaviours) {
    this.#script.push(...behaviours);
  }

  always(behaviour) {
    this.#usually = behaviour;
  }

  /** Notes a call, and gives it `take()`, which says nothing yet, and `accept()`, which does. */
  record(call) {
    call.take ??= () => void this.accepted.push(call);
    call.accept = () => {
      call.take();
      call.confirm();
    };
    this.calls.push(call);
    return call;
  }

  /** Does with a valid call what the test asked for. */
  async behave(call) {
    await (this.#script.shift() ?? this.#usually)(call);
  }
}

/** Each kind implements `handle({ request, response, body, answer, hangUp })`. */
export class FakeHttpProvider extends FakeProvider {
  constructor() {
    const server = createServer();
    super(server);
    server.on("request", async (request, response) => {
      const body = await text(request).catch(() => undefined);
      if (body === undefined) return;
      const answer = (status, content, headers = {}) => {
        response.writeHead(status, { "content-type": "application/json", ...headers });
        response.end(typeof content === "string" ? content : JSON.stringify(content));
      };
      // A GET is a check of the login. Each kind has its secret in a header or in the path.
      if (request.method === "GET") {
        const { authToken, apiKey, accessToken, botToken } = this.settings;
        const {
          url,
          headers: { authorization = "" },
        } = request;
        const shown =
          url + (authorization.startsWith("Basic ") ? atob(authorization.slice(6)) : authorization);
        return answer(
          shown.includes(authToken ?? apiKey ?? accessToken ?? botToken) ? 200 : 401,
          {},
        );
      }
      await this.handle({
        request,
        response,
        body,
        answer,
        hangUp: () => request.socket.destroy(),
      });
    });
  }

  get baseUrl() {
    return `http://127.0.0.1:${this.port}`;
  }
}

/** A body that is not JSON has no fields, so the fake refuses it like any incomplete one. */
export function parseJson(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}
