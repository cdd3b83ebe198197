/** Work that runs in the background, so that it can be waited for. A task must not reject. */
export class Tasks {
  readonly #running = new Set<Promise<void>>();
  readonly #timers = new Map<unknown, NodeJS.Timeout>();
  #isStopped = false;

  get isStopped(): boolean {
    return this.#isStopped;
  }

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

  /** Runs `task` now, and again `pauseMs` after each run, until `stop`. */
  repeat(task: () => Promise<unknown>, pauseMs: number): void {
    const run = () =>
      this.add(
        task().then(() => {
          if (!this.#isStopped) this.#timers.set(task, setTimeout(run, pauseMs));
        }),
      );
    run();
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  /** Repeats nothing more, and waits for what is running. */
  stop(): Promise<void> {
    this.#isStopped = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    return this.idle();
  }
}
