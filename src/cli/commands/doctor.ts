import type { Command } from "commander";
import { openDatabase } from "../../db/database.ts";
import { DatabaseError } from "../../db/engine.ts";
import type { Finding } from "../../operations/doctor.ts";
import { InputError } from "../../support/input-error.ts";
import { type CommonOptions, print, table } from "../command.ts";
import { parsePublicUrl, publicUrlOption } from "../options.ts";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check the configuration, database, providers and public URL; sends nothing")
    .addOption(publicUrlOption())
    .addHelpText(
      "after",
      "\nRun it with the flags and environment of `serve`. It exits with 1 if it finds a problem.",
    )
    .action(async (_, command: Command) => {
      const { ok, findings } = await diagnose(command.optsWithGlobals());
      if (!ok) process.exitCode = 1;
      const rows = findings.map(({ status, check, detail }) => [
        status === "problem" ? "PROBLEM" : status,
        check,
        detail,
      ]);
      print(command, { json: { ok, findings }, text: table(rows) });
    });
}

async function diagnose(options: CommonOptions & { readonly publicUrl?: string }) {
  const [{ loadConfig }, { examine, problem, summarise }] = await Promise.all([
    import("../config.ts"),
    import("../../operations/doctor.ts"),
  ]);
  const findings: Finding[] = [];
  async function attempt<Result>(
    check: string,
    run: () => Promise<Result>,
  ): Promise<Result | undefined> {
    try {
      const result = await run();
      findings.push({ check, status: "ok", detail: "It can be read." });
      return result;
    } catch (error) {
      if (!(error instanceof InputError || error instanceof DatabaseError)) throw error;
      findings.push(problem(check, error.message));
      return undefined;
    }
  }

  const configured = await attempt("configuration", async () => {
    const publicUrl = parsePublicUrl(options.publicUrl);
    const config = loadConfig(options.config);
    config.settings();
    config.addressGuard();
    return { publicUrl, providers: config.createProviders(publicUrl) };
  });
  const db = await attempt("database", () => openDatabase(options.database, { create: false }));
  try {
    if (db && configured) findings.push(...(await examine({ db, ...configured })).findings);
    return summarise(findings);
  } finally {
    await Promise.all([
      db?.close(),
      ...(configured?.providers.map(({ provider }) => provider.close?.()) ?? []),
    ]);
  }
}
