import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const EXECUTABLE = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

// Whoever runs the tests may have a gateway of their own configured. Or extra certificates,
// which no test needs and which Node parses for 50 ms at each start.
const NOT_INHERITED = /^(SENDONCE_|NODE_EXTRA_CA_CERTS$)/;
export const environment = (extra) => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
  ...extra,
});

/** Runs a command of the built executable to its end. */
export function sendonce(args, { cwd, env, timeout = 60_000 }) {
  return new Promise((resolve) => {
    const options = { cwd, env: environment(env), timeout };
    execFile(process.execPath, [EXECUTABLE, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
  });
}

/** Starts a Node.js server, and waits for the first line that it prints, which holds its URL. */
export async function startProcess(args, { cwd, env, stderr = "pipe" } = {}) {
  const stdio = ["pipe", "pipe", stderr];
  const child = spawn(process.execPath, args, { cwd, env: environment(env), stdio });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream]?.on("data", (chunk) => {
      output[stream] += chunk;
    });
  }
  const exited = once(child, "close").then(([status]) => status);
  const [firstLine] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error(`It did not start: ${output.stderr}`))),
  ]);
  return {
    url: /http:\/\/[\d.:]+/.exec(firstLine)[0],
    pid: child.pid,
    output,
    /** Resolves with the exit status. */
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}
