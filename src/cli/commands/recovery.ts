import { Argument, type Command } from "commander";
import type { OutputOf } from "../../admin/actions.ts";
import { act } from "../command.ts";

const CAUSES = {
  restored: "It was restored from a backup",
  new_timeline: "PostgreSQL has failed over or been rewound",
};

export function gapText({ cause, backedUpAt }: OutputOf<"recovery show">): string {
  if (!cause) return "Sending is not held.";
  if (cause === "copied")
    return "This database has been copied to another, and sends no more. Use that one.";
  if (cause === "copying")
    return "SENDING IS HELD by a copy that has not finished. Run `sendonce copy` again. If it finds data there, the first one did finish.";
  return `SENDING IS HELD. ${CAUSES[cause]}, so it may have forgotten what happened${backedUpAt ? ` since ${backedUpAt}` : ""}.
Whatever it could have sent since then counts as unknown.

1. Stop every server that uses the other database.
2. Redo what was changed in that time: top-ups, fees, plans, pauses, opt-outs, erasures, revocations.
3. Tell callers to redo their cancels and retracts, and that a retry of a send of that time would send again.
4. sendonce recovery acknowledge
5. sendonce unknown list --code restored`;
}

export function addRecoveryCommands(program: Command): void {
  const recovery = program
    .command("recovery")
    .description("resume sending after a restore or a failover");

  recovery
    .command("show")
    .description("say whether sending is held, and what to do")
    .action((_, command: Command) => act(command, "recovery show", {}, gapText));

  recovery
    .command("acknowledge")
    .description("accept that the database has forgotten some time, and resume sending")
    .action((_, command: Command) =>
      act(command, "recovery acknowledge", {}, ({ acknowledged }) =>
        acknowledged
          ? "Sending has resumed. Decide about `sendonce unknown list --code restored`."
          : "Sending was not held.",
      ),
    );

  recovery
    .command("replication")
    .description("declare whether a PostgreSQL failover can lose commits")
    .addArgument(new Argument("<mode>").choices(["synchronous", "asynchronous"]))
    .action((mode: string, _, command: Command) =>
      act(
        command,
        "recovery replication",
        { synchronous: mode === "synchronous" },
        ({ synchronous }) =>
          synchronous
            ? "A failover will not hold sending."
            : "A failover will hold sending until you acknowledge it.",
      ),
    );
}
