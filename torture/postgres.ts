// A PostgreSQL server of the run's own, which syncs, and the faults that can befall it.
import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../test/support/ports.ts";
import { findBinaries, serverUser } from "../test/support/postgres-server.ts";
import { startProxy } from "../test/support/tcp-proxy.ts";
import { fillDisk, Service } from "./processes.ts";

export async function startPostgres(folder) {
  const binaries = findBinaries();
  if (!binaries) throw new Error("PostgreSQL is not installed. Give --only sqlite.");
  const cwd = join(folder, "postgres");
  const options = { cwd, ...serverUser() };
  mkdirSync(cwd);
  if (options.uid) chownSync(cwd, options.uid, options.gid);
  execFileSync(
    join(binaries, "initdb"),
    ["-D", "data", "-U", "torture", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    options,
  );

  const port = await freePort();
  // A short log keeps recovery short.
  const settings = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_wal_size=256MB",
    "shared_buffers=512MB",
  ];
  const args = [
    "-D",
    "data",
    "-p",
    String(port),
    ...settings.flatMap((setting) => ["-c", setting]),
  ];
  const server = new Service(
    () => [join(binaries, "postgres"), args, options],
    "ready to accept connections",
  );
  await server.start();
  const url = `postgres://torture@127.0.0.1:${port}/postgres`;
  const proxy = await startProxy(url);
  const pids = () => [
    server.pid,
    ...(spawnSync("pgrep", ["-P", String(server.pid)], { encoding: "utf8" }).stdout.match(/\d+/g) ??
      []),
  ];

  return {
    url,
    /** The one link that can be cut. */
    proxiedUrl: proxy.url,
    /** SIGQUIT is its immediate shutdown: nothing is flushed, and the next start recovers. */
    crash: () => server.restart("SIGQUIT"),
    async fillDisk(ms) {
      await fillDisk(pids, ms);
      // It panics when it cannot write its log, and may then fail to recover.
      await server.restart("SIGQUIT");
    },
    /** False if no transaction that writes came along. */
    async cutCommit(verdict) {
      const cut = Promise.withResolvers();
      proxy.intercept = (text) => {
        if (text.length < 1000 || !text.includes("commit\0")) return undefined;
        proxy.intercept = () => undefined;
        cut.resolve(true);
        return verdict;
      };
      const wasCut = await Promise.race([cut.promise, sleep(3000, false)]);
      proxy.intercept = () => undefined;
      return wasCut;
    },
    async stop() {
      proxy.stop();
      await server.stop("SIGQUIT");
    },
  };
}
