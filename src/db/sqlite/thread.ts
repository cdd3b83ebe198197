import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
} from "node:worker_threads";
import { type AnyRow, DatabaseError } from "../engine.ts";
import type { Result, WorkerData, WorkerOptions, WorkerReply, WorkerRequest } from "./protocol.ts";

// The same file from `src` and from `dist`, as stripping types would slow each thread's start.
const WORKER_URL = new URL("../../../dist/db/sqlite/worker.js", import.meta.url);

/** The main thread's end of one worker. Requests are answered in order. */
export class SqliteThread {
  readonly #worker: Worker;
  readonly #replies: MessagePort;
  readonly #exited: Promise<void>;
  readonly #pending: ((reply: WorkerReply) => void)[] = [];
  #exitReason: string | undefined;

  constructor(options: WorkerOptions) {
    const { port1, port2: replies } = new MessageChannel();
    const workerData: WorkerData = { ...options, replies };
    this.#worker = new Worker(WORKER_URL, { workerData, transferList: [replies] });
    this.#replies = port1.on("message", (reply: WorkerReply) => this.#pending.shift()?.(reply));
    this.#worker.on("error", (error: Partial<Error> & { code?: string }) => {
      this.#exitReason = error.message ?? error.code;
    });
    this.#exited = new Promise((resolve) => {
      this.#worker.on("exit", () => {
        this.#exitReason ??= "the connection is closed";
        // Whatever the worker was running may have been a COMMIT.
        const fault = options.role === "writer" ? "commit_unknown" : "unavailable";
        const reply = { fault, message: this.#exitReason } as const;
        for (const answer of this.#pending.splice(0)) answer(reply);
        resolve();
      });
    });
  }

  get alive(): boolean {
    return this.#exitReason === undefined;
  }

  get load(): number {
    return this.#pending.length;
  }

  request(request: Exclude<WorkerRequest, "close">): Promise<AnyRow[][]> {
    return new Promise((resolve, reject) => {
      if (this.#exitReason) throw new DatabaseError("unavailable", this.#exitReason);
      this.#worker.postMessage(request);
      this.#pending.push((reply) => {
        if ("results" in reply) resolve(reply.results.map(rowsOf));
        else reject(new DatabaseError(reply.fault, reply.message));
      });
    });
  }

  collect(): void {
    const reply = receiveMessageOnPort(this.#replies)?.message as WorkerReply | undefined;
    if (reply) this.#pending.shift()?.(reply);
  }

  close(): Promise<void> {
    this.#worker.postMessage("close" satisfies WorkerRequest);
    return this.#exited;
  }
}

type RowMaker = (values: readonly unknown[]) => AnyRow;
const rowMakers = new Map<string, RowMaker>();

function rowsOf(result: Result): AnyRow[] {
  return result ? result[1].map(rowMakers.getOrInsertComputed(result[0], rowMakerFor)) : [];
}

/** A wide object that is filled in a loop becomes a hash table, and slows all that reads it. */
function rowMakerFor(columns: string): RowMaker {
  const names: string[] = JSON.parse(columns);
  const fields = names.map((name, at) => `${JSON.stringify(name)}: values[${at}]`);
  return new Function("values", `return {${fields}}`) as RowMaker;
}
