import type { BoundKey } from "./keys.ts";

export const IN_PROGRESS = { kind: "in_progress" } as const;

/**
 * The keys whose first request is still running on this node. This only spares duplicates a long
 * wait. What keeps them from being accepted twice is the transaction, on any node.
 */
export class RunningKeys {
  readonly #waitMs: number;
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** Runs `request` at once, or after the one that holds its key, unless that takes too long. */
  async run<Result>(
    key: BoundKey | undefined,
    request: () => Promise<Result>,
  ): Promise<Result | typeof IN_PROGRESS> {
    if (!key) return request();
    const first = this.#running.get(key.hash);
    if (first) return (await endsWithin(first, this.#waitMs)) ? request() : IN_PROGRESS;

    const result = request();
    this.#running.set(key.hash, result);
    try {
      return await result;
    } finally {
      this.#running.delete(key.hash);
    }
  }
}

function endsWithin(work: Promise<unknown>, waitMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, waitMs, false);
    const ended = () => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}
