import type { Command } from "commander";
import { providersOf, SANDBOX } from "../../accounts/routes.ts";
import { listSenders } from "../../accounts/senders.ts";
import type { Reader } from "../../db/reader.ts";
import { loadPausedProviders, setProviderPaused } from "../../dispatch/pauses.ts";
import { InputError } from "../../support/input-error.ts";
import { type CommonOptions, table, withDatabase } from "../command.ts";

export function addProviderCommands(program: Command): void {
  const providers = program.command("provider").description("pause and resume providers");

  providers
    .command("list")
    .description("list the providers, and which are paused")
    .action((_, command: Command) =>
      withDatabase(command, async (db) => {
        const paused = await loadPausedProviders(db);
        const list = (await knownProviders(db, command)).map((name) => ({
          name,
          paused: paused.has(name),
        }));
        const rows = list.map(({ name, paused }) => [name, paused ? "PAUSED" : "on"]);
        return { json: { providers: list }, text: table([["NAME", "SENDING"], ...rows]) };
      }),
    );

  for (const [verb, paused, description] of [
    [
      "pause",
      true,
      "give a provider no new calls, on any node; its messages take a backup or wait",
    ],
    ["resume", false, "let a paused provider be called again"],
  ] as const) {
    providers
      .command(`${verb} <name>`)
      .description(description)
      .action((name: string, _, command: Command) =>
        withDatabase(command, async (db) => {
          const known = await knownProviders(db, command);
          if (!known.includes(name)) {
            throw new InputError(
              `No provider is named "${name}". These exist: ${known.join(", ")}.`,
            );
          }
          await setProviderPaused(db, name, paused);
          return { json: { name, paused }, text: `${name} is ${paused ? "paused" : "sending"}.` };
        }),
      );
  }
}

/** The database's names count too, so that a pause needs no configuration file at hand. */
async function knownProviders(reader: Reader, command: Command): Promise<string[]> {
  const { loadConfig } = await import("../config.ts");
  const configured = loadConfig(command.optsWithGlobals<CommonOptions>().config).providers.keys();
  const used = (await listSenders(reader)).flatMap((sender) => providersOf(sender.route));
  return [...new Set([...configured, ...used, ...(await loadPausedProviders(reader)), SANDBOX])];
}
