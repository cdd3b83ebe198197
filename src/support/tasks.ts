/** Work that runs in the background, so that it can be waited for. A task must not reject. */
export class Tasks {
  readonly #running = new Set<Promise<void>>();

  add(task: Promise<unknown>): void {
    const tracked = task.then(() => void this.#running.delete(tracked));
    this.#running.add(tracked);
  }

  /** Gives a function that has `action` run once at the end of this turn, however often it is called. */
  oncePerTurn(action: () => void): () => void {
    let scheduled = false;
    return () => {
      if (scheduled) return;
      scheduled = true;
      this.add(
        new Promise(setImmediate).then(() => {
          scheduled = false;
          action();
        }),
      );
    };
  }

  /** Runs `task` now, and again `pauseMs` after each run. Gives the function that ends this. */
  repeat(task: () => Promise<unknown>, pauseMs: number): () => void {
    let timer: NodeJS.Timeout | undefined;
    let ended = false;
    const run = () =>
      this.add(
        task().then(() => {
          if (!ended) timer = setTimeout(run, pauseMs);
        }),
      );
    run();
    return () => {
      ended = true;
      clearTimeout(timer);
    };
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
