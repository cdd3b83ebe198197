#!/usr/bin/env node
import { DatabaseError } from "../db/engine.ts";
import { InputError } from "../support/input-error.ts";
import { restartTuned } from "./runtime.ts";

// Before the rest is loaded, so that it is loaded once.
if (process.argv.includes("serve")) restartTuned();
const program = (await import("./program.ts")).createProgram();

try {
  await program.parseAsync();
} catch (error) {
  const message = explain(error);
  console.error(program.opts().json ? JSON.stringify({ error: message }) : `error: ${message}`);
  process.exitCode = 1;
}

function explain(error: unknown): string {
  if (error instanceof InputError) return error.message;
  if (!(error instanceof DatabaseError)) throw error;
  const doubt =
    error.fault === "commit_unknown" ? " The change may or may not have been made." : "";
  return `--database: ${error.message}.${doubt}`;
}
