import { execFile } from "node:child_process";
import { randomInt } from "node:crypto";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const SCRIPT = fileURLToPath(new URL("send.lua", import.meta.url));

/** For a server that checks none. It is as long as a real one. */
export const ANY_CREDENTIAL = { accessKeyId: "a".repeat(23), secretAccessKey: "s".repeat(43) };

/** Sends for a fixed time. With the default number of keys to draw from, none repeats. */
export async function load({ url, urls = [url], credential }, options) {
  const connections = Math.ceil(options.connections / urls.length);
  const runs = await Promise.all(
    urls.map((url) => wrk(url, credential, { ...options, connections })),
  );
  const sum = (name) => runs.reduce((total, run) => total + run[name], 0);
  const p99Ms = Math.max(...runs.map((run) => run.p99Ms));
  return { accepted: sum("accepted"), perSecond: sum("perSecond"), p99Ms };
}

/** V8 goes on compiling for some ten seconds of load. */
export const warmUp = (target, options) => load(target, { ...options, seconds: options.warmUp });

async function wrk(url, credential, { traffic, seconds, connections, keys = 2 ** 52 }) {
  const { accessKeyId, secretAccessKey } = credential;
  const { stdout } = await promisify(execFile)("wrk", [
    ...["-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "10s", "-s", SCRIPT, url],
    ...[accessKeyId, secretAccessKey, traffic.path, JSON.stringify(traffic.body)],
    ...[randomInt(2 ** 31), keys].map(String),
  ]).catch((error) => {
    throw error.code === "ENOENT" ? new Error("The benchmark needs wrk on the PATH.") : error;
  });
  const { requests, micros, errors, p99Micros } = JSON.parse(stdout.trim().split("\n").at(-1));
  if (errors > 0) throw new Error(`${errors} of ${requests} requests failed:\n${stdout}`);
  const accepted = requests * ((traffic.body.items ?? traffic.body.messages)?.length ?? 1);
  return { accepted, perSecond: (accepted / micros) * 1e6, p99Ms: p99Micros / 1000 };
}
