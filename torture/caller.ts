import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "undici";

/** Shorter than a freeze, so that a caller gives up on a request that is still in the server. */
const TIMEOUT_MS = 3000;
const PAUSE_MS = 150;
/** Past this the server is not coming back, and the run ends. */
const PATIENCE_MS = 120_000;

/** Calls whichever node, and retries as the contracts say: the same bytes, until there is an answer. */
export class Caller {
  retries = 0;
  #agent = new Agent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  #origins;
  #turn = 0;
  /** As a load balancer would, it leaves a node alone for a moment after a failure. */
  #shunnedUntil = new Map();

  constructor(origins) {
    this.#origins = origins;
  }

  /** Gives `{ status, text }`. After `busyTries` answers of "in progress" it gives the last of those. */
  async call(request, { busyTries = Number.POSITIVE_INFINITY } = {}) {
    const giveUpMs = performance.now() + PATIENCE_MS;
    for (let busy = 0; ; this.retries++) {
      const answer = await this.#once(request);
      const isBusy = answer.status === 409 && /in_progress/.test(answer.text);
      if (answer.status < 500 && !(isBusy && ++busy < busyTries)) return { ...answer, isBusy };
      if (answer.status === 500) this.onServerError?.(request, answer);
      if (performance.now() > giveUpMs)
        throw new Error(`No answer to ${request.path}: ${answer.text}`);
      await sleep(PAUSE_MS);
    }
  }

  /** For a call that must succeed. */
  async json(request) {
    const { status, text } = await this.call(request);
    if (status >= 300) throw new Error(`${request.path} got ${status}: ${text}`);
    return JSON.parse(text);
  }

  /** Makes a request, and drops the connection after `ms` whatever has come of it. */
  async hangUpOn(request, ms) {
    await this.#once({ ...request, signal: AbortSignal.timeout(ms) });
  }

  async #once({ method = "POST", path, headers, body, headersTimeout, signal }) {
    const nowMs = performance.now();
    const willing = this.#origins.filter((origin) => !(this.#shunnedUntil.get(origin) > nowMs));
    const origins = willing.length > 0 ? willing : this.#origins;
    const origin = origins[this.#turn++ % origins.length];
    try {
      const answer = await this.#agent.request({
        origin,
        method,
        path,
        headers,
        body,
        headersTimeout,
        signal,
      });
      return { status: answer.statusCode, text: await answer.body.text() };
    } catch (error) {
      if (!signal) this.#shunnedUntil.set(origin, performance.now() + 500);
      return { status: 599, text: error.code };
    }
  }

  close() {
    return this.#agent.destroy();
  }
}

export const jsonPost = (path, headers, body) => ({
  path,
  headers: { ...headers, "content-type": "application/json" },
  body: JSON.stringify(body ?? {}),
});
