import { setFlagsFromString } from "node:v8";

// Node sizes its memory by the machine's, and these settings can be made only as it starts.
const FLAGS = [
  "--max-semi-space-size=12",
  // Else the heap may grow to four times what is in use before it is collected.
  "--heap-growing-percent=30",
  // A request outlives a collection or two while it waits for its commit. V8 may take that for a
  // long life and allocate all later ones in old space, which costs a fifth of the throughput.
  "--no-allocation-site-pretenuring",
] as const;

/** glibc gives each thread a heap of its own, and each keeps the most that it ever held. */
const ENVIRONMENT = { MALLOC_ARENA_MAX: "2" };

/** Replaces this process with one that has a server's settings, and the same id and streams. */
export function restartTuned(): void {
  // A parent's message channel would not survive it, and Windows cannot do it.
  if (process.execArgv.includes(FLAGS[0]) || process.channel || process.platform === "win32") {
    // This is for the threads that are yet to start, whose objects die sooner.
    setFlagsFromString("--max-semi-space-size=3");
    return;
  }
  // The operator's own flags come last, and so win.
  const args = [process.argv0, ...FLAGS, ...process.execArgv, ...process.argv.slice(1)];
  process.execve?.(process.execPath, args, { ...ENVIRONMENT, ...process.env });
}
