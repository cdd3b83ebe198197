import { setFlagsFromString } from "node:v8";

// Node sizes its memory by the machine's, and the first of these works only at its start.
const FLAGS = [
  "--max-semi-space-size=12",
  // Else the heap may grow to four times what is in use before it is collected.
  "--heap-growing-percent=30",
  // A request outlives a collection or two while it waits for its commit. V8 may take that for a
  // long life and allocate all later ones in old space, which costs a fifth of the throughput.
  "--no-allocation-site-pretenuring",
];

/** glibc gives each thread a heap of its own, and each keeps the most that it ever held. */
const ENVIRONMENT = { MALLOC_ARENA_MAX: "2" };

/** Replaces this process with one that has a server's settings, and the same id and streams. */
export function restartTuned(): void {
  const given = `${process.env.NODE_OPTIONS} ${process.execArgv}`;
  const missing = FLAGS.filter((flag) => !given.includes(flag.replace(/=.*/, "")));
  // A parent's message channel would not survive it, and Windows cannot do it.
  const mayRestart =
    !process.channel && process.platform !== "win32" && (process.permission?.has("child") ?? true);
  if (missing.length > 0 && mayRestart) {
    const args = [process.argv0, ...missing, ...process.execArgv, ...process.argv.slice(1)];
    process.execve?.(process.execPath, args, { ...ENVIRONMENT, ...process.env });
  }
  // Most of them work even now. The last is for the threads yet to start, whose objects die sooner.
  for (const flag of [...missing, "--max-semi-space-size=3"]) setFlagsFromString(flag);
}
