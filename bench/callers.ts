// The caller's side: the client, and the CSV sender.
import assert from "node:assert";
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SendClient } from "../client/src/index.ts";
import { sendonce } from "../test/support/processes.ts";
import { withGateway } from "./gateway.ts";
import { timeRepeatedly } from "./timing.ts";

/** Makes the command say its peak memory as it ends. */
const REPORT_MEMORY = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

export const throughTheClient = ({ seconds, connections, ...options }) =>
  withGateway({ ...options, holds: true }, async ({ url, credential }) => {
    const client = new SendClient({ url, ...credential });
    const send = () => client.send({ ...options.traffic.body, to: `+1${randomInt(2e9, 1e10)}` });
    const callFor = (seconds) =>
      Promise.all(Array.from({ length: connections }, () => timeRepeatedly(seconds, send)));
    await callFor(options.warmUp);
    const callers = await callFor(seconds);
    return {
      perSecond: callers.reduce((sum, { perSecond }) => sum + perSecond, 0),
      p99Ms: Math.max(...callers.map(({ p99Ms }) => p99Ms)),
    };
  });

/** From the command's start to its end, with its preview and its result file. */
export const fromCsv = ({ rows, ...options }) =>
  withGateway({ ...options, holds: true }, async ({ url, credential, folder, stored }) => {
    // Steps by a large prime, so that the numbers are scattered and none repeats.
    const lines = Array.from(
      { length: rows },
      (_, n) => `Customer ${n};+1 ${2e9 + ((n * 982_451_653) % 8e9)};${randomInt(1e6)}\r\n`,
    );
    writeFileSync(join(folder, "list.csv"), `Orders\r\nName;Phone;Order\r\n${lines.join("")}`);
    const args = ["--csv", "list.csv", "--from", options.traffic.from, "--key", "bench", "--yes"];
    const env = {
      NODE_OPTIONS: REPORT_MEMORY,
      SENDONCE_URL: url,
      SENDONCE_ACCESS_KEY_ID: credential.accessKeyId,
      SENDONCE_SECRET_ACCESS_KEY: credential.secretAccessKey,
    };
    const startMs = performance.now();
    const { status, stderr } = await sendonce(
      ["send", ...args, "--body", "Hi {{name}}, your order {{order}} has shipped."],
      { cwd: folder, env, timeout: 0 },
    );
    const perSecond = (rows / (performance.now() - startMs)) * 1000;
    assert.deepEqual([status, await stored()], [0, rows], stderr);
    return { perSecond, peakMegabytes: (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6 };
  });
