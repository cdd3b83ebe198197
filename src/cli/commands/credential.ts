import type { Command } from "commander";
import { PERMISSIONS } from "../../accounts/permissions.ts";
import { act } from "../command.ts";
import { parseWindow } from "../options.ts";
import { credentialText } from "../views.ts";

const parseList = (typed: string, earlier: readonly string[] = []) => [
  ...earlier,
  ...typed.split(/[\s,]+/).filter(Boolean),
];

export function addCredentialCommands(program: Command): void {
  const credentials = program
    .command("credential")
    .description("create, rotate and revoke credentials");

  credentials
    .command("create <account>")
    .description("give an account another credential, and show its secret once")
    .option("--name <name>", "what it is for")
    .option(
      "--permissions <list>",
      "all that it may do, with commas between (default: everything)",
      parseList,
    )
    .addHelpText("after", `\nPermissions:\n  ${PERMISSIONS.join("\n  ")}`)
    .action(
      (account: string, options: { name?: string; permissions?: string[] }, command: Command) =>
        act(command, "credential create", { account, ...options }, credentialText),
    );

  credentials
    .command("rotate <access-key-id>")
    .description("replace a credential with one that has the same name and permissions")
    .option(
      "--grace <time>",
      'how long the old one goes on working: 10m, 1d or "off" (default: 1h)',
      parseWindow,
    )
    .action((accessKeyId: string, { grace }: { grace?: number }, command: Command) =>
      act(
        command,
        "credential rotate",
        { accessKeyId, graceMs: grace },
        (rotated) =>
          `${credentialText(rotated)}\nThe old one works until ${rotated.oldEndsAt}.${rotated.heirs.map((id) => `\nIt minted ${id}, which stays. Revoke that if the old secret leaked.`).join("")}`,
      ),
    );

  credentials
    .command("revoke <access-key-id>")
    .description(
      "stop a credential and those that it minted from working, at once and on every node",
    )
    .action((accessKeyId: string, _, command: Command) =>
      act(
        command,
        "credential revoke",
        { accessKeyId },
        ({ heirs }) => `Revoked ${[accessKeyId, ...heirs].join(", ")}.`,
      ),
    );
}
