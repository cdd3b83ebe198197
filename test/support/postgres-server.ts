import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { freePort } from "./ports.ts";

export const POSTGRES_VARIABLE = "SENDONCE_TEST_POSTGRES";

/** The server that the variable names, else a throwaway one, else nothing. */
export async function providePostgres({ syncs = true } = {}) {
  const named = process.env[POSTGRES_VARIABLE];
  if (named) return { url: named, stop() {} };
  const binaries = findBinaries();
  return binaries ? startThrowaway(binaries, syncs) : undefined;
}

export function findBinaries() {
  // Debian keeps the server's programs off the PATH.
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => b - a) : [];
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((version) => join(debian, version, "bin")),
  ].find((folder) => ["initdb", "pg_ctl"].every((name) => existsSync(join(folder, name))));
}

/** PostgreSQL refuses to run as root. */
export function serverUser() {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

async function startThrowaway(binaries, syncs) {
  const folder = mkdtempSync(join(tmpdir(), "sendonce-postgres-"));
  const user = serverUser();
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    execFileSync(join(binaries, program), ["-D", "data", ...args], {
      ...user,
      cwd: folder,
      stdio: "pipe",
    });

  const port = await freePort();
  run("initdb", "-U", "sendonce", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''`;
  run(
    "pg_ctl",
    "-l",
    "log",
    "-o",
    `${settings} -c max_connections=300 -c fsync=${syncs}`,
    "-w",
    "start",
  );
  return {
    url: `postgres://sendonce@127.0.0.1:${port}/postgres`,
    stop() {
      run("pg_ctl", "-m", "immediate", "-w", "stop");
      rmSync(folder, { recursive: true });
    },
  };
}
