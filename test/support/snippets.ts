// Follows a page of the docs as a reader would, in a folder that stands in for the checkout.
import { exec } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { EXECUTABLE, environment, startProcess } from "./processes.ts";

export const ROOT = join(import.meta.dirname, "../..");

export function blocksOf(page) {
  const matches = readFileSync(join(ROOT, page), "utf8").matchAll(
    /^ *```(\w*) ?(.*)\n([\s\S]*?)^ *```$/gm,
  );
  return [...matches].map(([, language, file, text]) => ({ language, file, text }));
}

export function checkout(variables = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "sendonce-docs-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  for (const name of ["dist", "node_modules", "examples"])
    symlinkSync(join(ROOT, name), join(cwd, name));
  cpSync(join(ROOT, "package.json"), join(cwd, "package.json"));
  // With no scripts, `npm start` does not rebuild the executable that other tests are running.
  const npm = {
    npm_config_ignore_scripts: "true",
    npm_config_offline: "true",
    npm_config_cache: join(cwd, "cache"),
  };
  const env = environment({ ...npm, ...variables });

  /** Gives all that a script printed, which must succeed. */
  const run = (script) =>
    new Promise((resolve, reject) => {
      exec(`set -e; exec 2>&1\n${script}`, { cwd, env, shell: "bash" }, (error, output) =>
        error ? reject(new Error(`${script}\n${output}`)) : resolve(output),
      );
    });
  return { cwd, env, run };
}

/**
 * Runs each block against a new server's sandbox account. A block that names a file is saved, the
 * TypeScript blocks are one program, and a `text` block is part of what the one before it prints.
 */
export async function follow(page, variables) {
  const { cwd, env, run } = checkout(variables);
  const server = await startProcess([EXECUTABLE, "serve", "--port", "0", "--json"], { cwd });
  onTestFinished(() => server.stop());
  const { sandbox } = JSON.parse(server.output.stdout);
  env.SENDONCE_URL = server.url;
  env.SENDONCE_ACCESS_KEY_ID = sandbox.accessKeyId;
  env.SENDONCE_SECRET_ACCESS_KEY = sandbox.secretAccessKey;

  const blocks = blocksOf(page);
  const program = blocks
    .flatMap(({ language, text }) => (language === "ts" ? text : []))
    .join("\n");
  writeFileSync(join(cwd, "page.ts"), program);
  const typeCheck =
    "node_modules/.bin/tsc --noEmit --strict --skipLibCheck --module nodenext --types node page.ts";
  const programOutput = program && (await run(`${typeCheck} && node page.ts`));

  let output = "";
  for (const { language, file, text } of blocks) {
    if (file) writeFileSync(join(cwd, file), text);
    else if (language === "sh") output = await run(text);
    else if (language === "ts") output = programOutput;
    else if (language === "text") expect(output).toContain(text.trim());
    else throw new Error(`${page} has a block that no test runs: ${text}`);
  }
  return { server, sandbox, run };
}
