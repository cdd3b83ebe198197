import type { BoundKey } from "./keys.ts";

export const IN_PROGRESS = { kind: "in_progress" } as const;

/**
 * The keys whose first request is still running on this node. This only spares duplicates a long
 * wait. What keeps them from being accepted twice is the transaction, on any node.
 */
export class RunningKeys {
  readonly #waitMs: number;
  // Not the request's promise: a busy map's old tables would keep whole requests alive.
  readonly #waitersByKey = new Map<string, (() => void)[]>();

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** Runs `request` at once, or after the one that holds its key, unless that takes too long. */
  async run<Result>(
    key: BoundKey | undefined,
    request: () => Promise<Result>,
  ): Promise<Result | typeof IN_PROGRESS> {
    if (!key) return request();
    const ahead = this.#waitersByKey.get(key.hash);
    if (ahead) return (await this.#waitIn(ahead)) ? request() : IN_PROGRESS;

    const waiters: (() => void)[] = [];
    this.#waitersByKey.set(key.hash, waiters);
    try {
      return await request();
    } finally {
      this.#waitersByKey.delete(key.hash);
      for (const wake of waiters) wake();
    }
  }

  #waitIn(waiters: (() => void)[]): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#waitMs, false);
      waiters.push(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}
