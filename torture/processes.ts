import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** A server that the run starts, breaks, and starts again. */
export class Service {
  /** Its last words, from each time that it ended when nothing had ended it, or failed to stop cleanly. */
  crashes = [];
  #launch;
  #child;
  #exited;

  /** `launch` gives `[program, args, options]` for each start. It is ready once it prints `readyText`. */
  constructor(launch, readyText) {
    this.#launch = launch;
    this.readyText = readyText;
  }

  get pid() {
    return this.#child.pid;
  }

  get isRunning() {
    return running.has(this.#child);
  }

  async start() {
    const child = spawn(...this.#launch());
    const ready = Promise.withResolvers();
    let lastWords = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        lastWords = (lastWords + chunk).slice(-2000);
        if (String(chunk).includes(this.readyText)) ready.resolve(true);
      });
    }
    running.add(child);
    this.#child = child;
    this.#exited = once(child, "exit").then(([status]) => {
      running.delete(child);
      if (!child.endedBy || (child.endedBy === "SIGTERM" && status !== 0))
        this.crashes.push(lastWords);
    });
    if (!(await Promise.race([ready.promise, this.#exited])))
      throw new Error(`It did not start: ${lastWords}`);
  }

  async stop(signal = "SIGTERM") {
    this.#child.endedBy = signal;
    this.#child.kill(signal);
    await this.#exited;
  }

  async restart(signal) {
    await this.stop(signal);
    await this.start();
  }

  async freeze(ms) {
    this.#child.kill("SIGSTOP");
    await sleep(ms);
    this.#child.kill("SIGCONT");
  }
}

/** Every write to a file fails in these processes, as on a full disk. */
export async function fillDisk(pidsOf, ms) {
  const limit = (size) => {
    for (const pid of pidsOf()) {
      try {
        execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${size}:`], { stdio: "ignore" });
      } catch (error) {
        // The fault may have ended the process already.
        if (error.code === "ENOENT") throw error;
      }
    }
  };
  limit(1);
  await sleep(ms);
  limit("unlimited");
}
