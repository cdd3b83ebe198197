import type { Command } from "commander";
import { act, table } from "../command.ts";

export function addTokenCommands(program: Command): void {
  const tokens = program
    .command("token")
    .description("manage tokens for the dashboard, the admin API and /metrics");

  tokens
    .command("create <name>")
    .description("create a token, and show it once; its name goes into the log")
    .option("--read-only", "let it change nothing")
    .action((name: string, { readOnly }: { readOnly?: boolean }, command: Command) =>
      act(
        command,
        "token create",
        { name, readOnly },
        ({ token }) => `Authorization: Bearer ${token}\n\nKeep it now: only its hash is stored.`,
      ),
    );

  tokens
    .command("list")
    .description("list the tokens")
    .action((_, command: Command) =>
      act(command, "token list", {}, ({ tokens }) =>
        table([
          ["ID", "NAME", "ACCESS", "CREATED", "EXPIRES"],
          ...tokens.map(({ id, name, readOnly, createdAt, expiresAt }) => [
            id,
            name,
            readOnly ? "read-only" : "full",
            createdAt,
            expiresAt ?? "never",
          ]),
        ]),
      ),
    );

  tokens
    .command("revoke <id>")
    .description("stop a token from working")
    .action((id: string, _, command: Command) =>
      act(command, "token revoke", { id }, ({ name }) => `Revoked ${name}.`),
    );

  program
    .command("log")
    .description("show who changed what, newest first, by command or through the admin API")
    .option("--before <id>", "start after this entry")
    .action((input: { before?: string }, command: Command) =>
      act(command, "log", input, ({ entries }) =>
        table([
          ["ID", "WHEN", "WHO", "ACTION", "OUTCOME", "INPUT"],
          ...entries.map(({ id, at, actor, action, outcome, input }) => [
            id,
            at,
            actor,
            action,
            outcome,
            JSON.stringify(input),
          ]),
        ]),
      ),
    );
}
