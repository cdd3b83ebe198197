import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher } from "undici";

export interface HttpAnswer {
  readonly kind: "answered";
  readonly status: number;
  readonly retryAfter: string | undefined;
  /** Undefined when the body was cut short. The status still stands. */
  readonly body: string | undefined;
}

export type HttpResult =
  | HttpAnswer
  /** No byte of the request left. */
  | { readonly kind: "unavailable"; readonly code: string }
  | { readonly kind: "unknown"; readonly code: string };

export interface Post {
  readonly origin?: string;
  readonly path: string;
  readonly headers: Record<string, string>;
  readonly body: string;
}

// A server that closes an idle socket as we write looks exactly like one that took the request
// and lost the answer. Dropping idle sockets first keeps that rare.
const IDLE_SOCKET_MS = 1000;

export const POOL_OPTIONS = {
  keepAliveTimeout: IDLE_SOCKET_MS,
  keepAliveMaxTimeout: IDLE_SOCKET_MS,
  maxResponseSize: 256 * 1024,
  // The caller's deadline covers both.
  headersTimeout: 0,
  bodyTimeout: 0,
};

/**
 * POSTs once, and follows no redirect. It knows whether any byte left, which is what tells "not
 * sent" from "unknown". `fetch` would not do: it re-POSTs by itself after some answers.
 */
export function postOnce(pool: Dispatcher, post: Post, deadlineMs: number): Promise<HttpResult> {
  return new Promise((resolve) => {
    pool.dispatch({ method: "POST", ...post }, new Exchange(deadlineMs, resolve));
  });
}

/** One request, from before it is written to its end. */
class Exchange implements Dispatcher.DispatchHandler {
  readonly #deadlineMs: number;
  readonly #resolve: (result: HttpResult) => void;
  readonly #timer: NodeJS.Timeout;
  readonly #chunks: Buffer[] = [];
  #written: Dispatcher.DispatchController | undefined;
  #head: Pick<HttpAnswer, "status" | "retryAfter"> | undefined;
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
    if (status >= 200) this.#head = { status, retryAfter: headers["retry-after"] };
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
