import { Argument, type Command } from "commander";
import type { Filter, Resolving } from "../../admin/unknowns.ts";
import type { Verdict } from "../../db/tables.ts";
import type { Obstacle } from "../../dispatch/unknowns.ts";
import { act, table } from "../command.ts";

const DONE: Readonly<Record<Verdict, string>> = {
  sent: "marked as sent",
  failed: "marked as failed and refunded",
  resend: "queued to be sent again",
};

const OBSTACLES: Readonly<Record<Obstacle, string>> = {
  not_unknown: "it is not an unknown message that matches",
  past_its_lifetime: "its ttlSeconds or its login code has run out",
  being_replayed: "its provider is being asked about it now; try again shortly",
};

const withFilter = (command: Command) =>
  command
    .option("--account <name>", "only this account's")
    .option("--provider <name>", "only calls to this provider")
    .option("--code <code>", "only those unknown for this reason, such as http_503")
    .option("--since <time>", "only calls made at or after this date or time")
    .option("--until <time>", "only calls made before it");

export function addUnknownCommands(program: Command): void {
  const unknowns = program
    .command("unknown")
    .description("decide about messages that may or may not have been sent");

  withFilter(unknowns.command("list"))
    .description("list them, oldest first, with what is known")
    .action((filter: Filter, command: Command) =>
      act(command, "unknown list", filter, ({ unknowns }) => {
        if (unknowns.length === 0)
          return Object.keys(filter).length > 0
            ? "No unknown matches the filter."
            : "There are no unknowns.";
        const rows = unknowns.map(
          ({ messageId, account, type, to, provider, calledAt, code, replayAt }) =>
            [messageId, account, type, to, provider, calledAt, code, replayAt ?? ""].map(String),
        );
        return table([
          ["MESSAGE", "ACCOUNT", "TYPE", "TO", "PROVIDER", "CALLED", "WHY", "NEXT REPLAY"],
          ...rows,
        ]);
      }),
    );

  withFilter(unknowns.command("resolve"))
    .description("record what became of them, or send them again")
    .addArgument(new Argument("<verdict>", "what you have decided").choices(Object.keys(DONE)))
    .argument("[message-id...]", "which ones; or give a filter, or --all")
    .option("--all", "every unknown")
    .option("--dry-run", "show what would be decided, and change nothing")
    .option("--by <name>", "who decided (default: your login)")
    .option("--note <text>", "why")
    .addHelpText(
      "after",
      `
  sent    It did go out. It stays paid for.
  failed  It did not. The money goes back.
  resend  Send it again, at no further charge. The recipient may get it twice.

A receipt that comes later overrides any of them.

Example:
  sendonce unknown resolve resend --provider main --code http_503 --since 2030-01-02 --dry-run`,
    )
    .action((verdict: Verdict, ids: string[], options: Resolving, command: Command) =>
      act(
        command,
        "unknown resolve",
        { ...options, verdict, ids },
        ({ resolved, skipped, dryRun, by }) => {
          if (skipped.length > 0) process.exitCode = 1;
          return [
            ...resolved,
            ...skipped.map(
              ({ messageId, obstacle }) => `${messageId} is left as it is: ${OBSTACLES[obstacle]}.`,
            ),
            dryRun
              ? `${resolved.length} would be ${DONE[verdict]}. Nothing was changed.`
              : `${resolved.length} ${DONE[verdict]}, as decided by ${by}.`,
          ].join("\n");
        },
      ),
    );
}
