import { type Command, Option } from "commander";
import { type ActionName, type InputOf, type OutputOf, perform } from "../admin/actions.ts";
import type { Admin } from "../admin/admin.ts";
import { type Database, openDatabase } from "../db/database.ts";

export interface CommonOptions {
  readonly database: string;
  readonly config?: string;
  readonly json?: boolean;
}

/** What a command has to say, for scripts and for people. */
export interface Output {
  readonly json: object;
  readonly text: string;
}

/** They go on the program, so that they may stand before or after any command's name. */
export function addCommonOptions(program: Command): Command {
  return program
    .addOption(
      new Option("--database <path-or-url>", "a SQLite file or a postgres:// URL")
        .env("SENDONCE_DATABASE")
        .default("sendonce.db"),
    )
    .addOption(
      new Option("--config <path>", "the configuration (default: sendonce.yaml, if it exists)").env(
        "SENDONCE_CONFIG",
      ),
    )
    .option(
      "--json",
      "print the result as JSON (env: SENDONCE_JSON)",
      // Commander would take any value of the variable for yes, "false" too.
      /^(1|true|yes|on)$/i.test(process.env.SENDONCE_JSON ?? "") || undefined,
    );
}

export function print(command: Command, { json, text }: Output): void {
  console.log(command.optsWithGlobals<CommonOptions>().json ? JSON.stringify(json) : text);
}

/** Opens the database, runs `action` on it as whoever is logged in, and prints the result. */
export async function asAdmin(
  command: Command,
  action: (admin: Admin) => Promise<Output>,
  { create = false, asItIs = false } = {},
): Promise<void> {
  const db = await openDatabase(command.optsWithGlobals<CommonOptions>().database, {
    create,
    asItIs,
  });
  try {
    print(command, await action(adminOn(db, command)));
  } finally {
    await db.close();
  }
}

export function adminOn(db: Database, command: Command): Admin {
  async function providers() {
    const config = (await import("./config.ts")).loadConfig(
      command.optsWithGlobals<CommonOptions>().config,
    );
    return new Map([...config.providers].map(([name, { type }]) => [name, type.channels]));
  }
  // Under sudo, or in a container with no entry for its user, the environment knows better.
  const { SUDO_USER, USER } = process.env;
  return { db, name: SUDO_USER || USER || `uid ${process.getuid?.()}`, via: "command", providers };
}

/** Performs an action, and prints its result as JSON or in words. */
export function act<Name extends ActionName>(
  command: Command,
  name: Name,
  input: InputOf<Name>,
  inWords: (output: OutputOf<Name>) => string,
): Promise<void> {
  const action = async (admin: Admin) => {
    const json = await perform(admin, name, input);
    return { json, text: inWords(json) };
  };
  return asAdmin(command, action, { create: name === "account create" });
}

/** Lines up the cells in columns. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
    });
  }
  return rows
    .map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "))
    .map((line) => line.trimEnd())
    .join("\n");
}
