import type { BoundKey } from "./keys.ts";

export const IN_PROGRESS = { kind: "in_progress" } as const;

const SWEEP_MS = 100;

interface Running {
  readonly hash: string;
  readonly sinceMs: number;
  stopWaiting(result: typeof IN_PROGRESS): void;
}

/**
 * Spares a duplicate a long wait behind the request that holds its key. It decides nothing: the
 * transaction does, on any node. So it compares no keys until some request has been slow.
 */
export class RunningKeys {
  readonly #waitMs: number;
  /** Oldest first, which is also the order in which they end. */
  readonly #running: Running[] = [];
  #sweep: NodeJS.Timeout | undefined;

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** The request's result, unless it waits too long behind an earlier one with the same key. */
  watch<Result>(
    key: BoundKey | undefined,
    request: Promise<Result>,
  ): Promise<Result | typeof IN_PROGRESS> {
    if (!key) return request;
    this.#sweep ??= setTimeout(() => this.#releaseDuplicates(), SWEEP_MS).unref();
    return new Promise((resolve, reject) => {
      const entry = { hash: key.hash, sinceMs: performance.now(), stopWaiting: resolve };
      const end = () => this.#running.splice(this.#running.indexOf(entry), 1);
      this.#running.push(entry);
      request.then(end, end);
      request.then(resolve, reject);
    });
  }

  #releaseDuplicates(): void {
    const held = new Set<string>();
    for (const { hash, sinceMs, stopWaiting } of this.#running) {
      if (performance.now() - sinceMs < this.#waitMs) break;
      if (held.has(hash)) stopWaiting(IN_PROGRESS);
      held.add(hash);
    }
    if (this.#running.length > 0) this.#sweep?.refresh();
    else this.#sweep = undefined;
  }
}
