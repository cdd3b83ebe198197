import type { Command } from "commander";
import { act, table } from "../command.ts";

export function addProviderCommands(program: Command): void {
  const providers = program.command("provider").description("pause and resume providers");

  providers
    .command("list")
    .description("list the providers, and which are paused")
    .action((_, command: Command) =>
      act(command, "provider list", {}, ({ providers }) =>
        table([
          ["NAME", "SENDING"],
          ...providers.map(({ name, paused }) => [name, paused ? "PAUSED" : "on"]),
        ]),
      ),
    );

  for (const [verb, description] of [
    ["pause", "give a provider no new calls, on any node; its messages take a backup or wait"],
    ["resume", "let a paused provider be called again"],
  ] as const) {
    providers
      .command(`${verb} <name>`)
      .description(description)
      .action((name: string, _, command: Command) =>
        act(
          command,
          `provider ${verb}`,
          { name },
          ({ paused }) => `${name} is ${paused ? "paused" : "sending"}.`,
        ),
      );
  }
}
