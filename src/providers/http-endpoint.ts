import type { IncomingHttpHeaders } from "node:http";
import { type Dispatcher, Pool } from "undici";
import type { SendOutcome } from "./provider.ts";

export interface HttpAnswer {
  readonly kind: "answered";
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Undefined when the body was cut short. The status still stands. */
  readonly body: string | undefined;
}

export type HttpResult = HttpAnswer | Extract<SendOutcome, { kind: "unavailable" | "unknown" }>;

// A server that closes an idle socket as we write looks exactly like one that took the request
// and lost the answer. Dropping idle sockets first keeps that rare.
const IDLE_SOCKET_MS = 1000;
const MAX_ANSWER_BYTES = 256 * 1024;

/**
 * POSTs to one provider, once. It knows whether any byte left, which is what tells "not sent"
 * from "unknown". `fetch` would not do: it re-POSTs by itself after some answers.
 */
export class HttpEndpoint {
  readonly #pool: Pool;
  readonly #pathPrefix: string;

  constructor(baseUrl: string) {
    const { origin, pathname } = new URL(baseUrl);
    this.#pathPrefix = pathname.replace(/\/$/, "");
    this.#pool = new Pool(origin, {
      keepAliveTimeout: IDLE_SOCKET_MS,
      keepAliveMaxTimeout: IDLE_SOCKET_MS,
      maxResponseSize: MAX_ANSWER_BYTES,
      // The caller's deadline covers both.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  post(
    path: string,
    headers: Record<string, string>,
    body: string,
    deadlineMs: number,
  ): Promise<HttpResult> {
    return new Promise((resolve) => {
      const request = { method: "POST", path: this.#pathPrefix + path, headers, body };
      this.#pool.dispatch(request, new Exchange(deadlineMs, resolve));
    });
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** One request, from before it is written to its end. */
class Exchange implements Dispatcher.DispatchHandler {
  readonly #deadlineMs: number;
  readonly #resolve: (result: HttpResult) => void;
  readonly #timer: NodeJS.Timeout;
  readonly #chunks: Buffer[] = [];
  #written: Dispatcher.DispatchController | undefined;
  #head: Pick<HttpAnswer, "status" | "headers"> | undefined;
  #ended = false;

  constructor(deadlineMs: number, resolve: (result: HttpResult) => void) {
    this.#deadlineMs = deadlineMs;
    this.#resolve = resolve;
    this.#timer = setTimeout(
      () => {
        this.#fail("timeout");
        this.#written?.abort(new Error("timeout"));
      },
      Math.max(1, Math.ceil(deadlineMs - performance.now())),
    );
  }

  // Called with a connected socket, just before the first byte. A node that was frozen may get
  // here before its timer fires, so the deadline is read again.
  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.#ended || performance.now() >= this.#deadlineMs) {
      this.#fail("timeout");
      controller.abort(new Error("timeout"));
    } else {
      this.#written = controller;
    }
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status >= 200) this.#head = { status, headers };
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#chunks.push(chunk);
  }

  onResponseEnd(): void {
    if (!this.#head) this.#fail("no_answer");
    else
      this.#end({ kind: "answered", ...this.#head, body: Buffer.concat(this.#chunks).toString() });
  }

  onResponseError(_: unknown, error: NodeJS.ErrnoException): void {
    this.#fail(this.#written ? "connection_lost" : (error.code ?? "connection_failed"));
  }

  #fail(code: string): void {
    if (this.#head) this.#end({ kind: "answered", ...this.#head, body: undefined });
    else this.#end({ kind: this.#written ? "unknown" : "unavailable", code });
  }

  #end(result: HttpResult): void {
    this.#ended = true;
    clearTimeout(this.#timer);
    this.#resolve(result);
  }
}

/** `Retry-After`, in seconds or as a date. */
export function retryAfterMs({ headers }: HttpAnswer): number | undefined {
  const value = headers["retry-after"] ?? "";
  const delayMs = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return delayMs > 0 ? Math.ceil(delayMs) : undefined;
}
