const WIDTH = 30;

/** Draws on standard error, if that is a terminal. */
export class ProgressBar implements Disposable {
  readonly #label: string;
  readonly #total: number;
  #done = 0;

  constructor(label: string, total: number) {
    this.#label = label;
    this.#total = total;
    this.advance(0);
  }

  advance(count: number): void {
    this.#done += count;
    const bar = "█".repeat(Math.floor((WIDTH * this.#done) / this.#total)).padEnd(WIDTH, "░");
    draw(
      `${this.#label} ${bar} ${this.#done.toLocaleString("en")} of ${this.#total.toLocaleString("en")}`,
    );
  }

  [Symbol.dispose](): void {
    draw("");
  }
}

function draw(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\x1b[K`);
}
