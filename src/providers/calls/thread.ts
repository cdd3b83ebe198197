import { Worker } from "node:worker_threads";
import type { HttpResult, Post } from "../../support/http-post.ts";
import type { Order, Outcome } from "./protocol.ts";

// The same file from `src` and from `dist`, as stripping types would slow the thread's start.
const WORKER_URL = new URL("../../../dist/providers/calls/worker.js", import.meta.url);

/** There is no telling how far its calls had got. */
const THREAD_ENDED: HttpResult = { kind: "unknown", code: "adapter_error" };

const NO_THREAD: HttpResult = { kind: "unavailable", code: "adapter_error" };

/** The main thread's end of the worker. It keeps the process alive only while a call is open. */
class CallThread {
  readonly #worker = new Worker(WORKER_URL);
  readonly #orders: Order[] = [];
  readonly #open = new Map<number, (result: HttpResult) => void>();
  #lastId = 0;
  #isReady = false;
  alive = true;

  constructor() {
    this.#worker.once("message", () => {
      this.#isReady = true;
      this.#handOver();
    });
    this.#worker.on("message", (outcomes: readonly Outcome[]) => this.#end(outcomes));
    this.#worker.on("error", (error: Error) => process.emitWarning(error));
    this.#worker.on("exit", () => {
      this.alive = false;
      this.#end(this.#orders.splice(0).map(([id]) => [id, NO_THREAD]));
      this.#end([...this.#open.keys()].map((id) => [id, THREAD_ENDED]));
    });
    this.#worker.unref();
  }

  /** As `postOnce`. */
  post({ origin, path, headers, body }: Required<Post>, deadlineMs: number): Promise<HttpResult> {
    const id = ++this.#lastId;
    const order: Order = [id, origin, path, headers, body, deadlineMs];
    // One claim's calls travel together.
    if (this.#orders.push(order) === 1) {
      this.#worker.ref();
      process.nextTick(() => this.#handOver());
    }
    return new Promise((resolve) => this.#open.set(id, resolve));
  }

  // What a thread that fails to start was never given is certainly not sent.
  #handOver(): void {
    if (this.#isReady) this.#worker.postMessage(this.#orders.splice(0));
  }

  #end(outcomes: readonly Outcome[]): void {
    for (const [id, result] of outcomes) {
      this.#open.get(id)?.(result);
      this.#open.delete(id);
    }
    if (this.#open.size === 0) this.#worker.unref();
  }
}

let thread: CallThread | undefined;

/** One for the whole process. */
export function callThread(): CallThread {
  if (!thread?.alive) thread = new CallThread();
  return thread;
}
