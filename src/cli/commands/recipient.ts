import type { Command } from "commander";
import { act } from "../command.ts";

const ADDRESS =
  "\nThe address is an email address, a phone number, or a chat like telegram:123456789.";

export function addRecipientCommands(program: Command): void {
  const recipients = program
    .command("recipient")
    .description("export or erase what an account holds about a person");

  recipients
    .command("export <account> <address>")
    .description("print all of it as JSON")
    .addHelpText("after", ADDRESS)
    .action((account: string, address: string, _, command: Command) =>
      act(command, "recipient export", { account, address }, (exported) =>
        JSON.stringify(exported, null, 2),
      ),
    );

  recipients
    .command("erase <account> <address>")
    .description("erase all of it for good; their opt-outs still hold")
    .addHelpText("after", ADDRESS)
    .action((account: string, address: string, _, command: Command) =>
      act(
        command,
        "recipient erase",
        { account, address },
        ({ messages, updates, cancelledSends, stopsKept, suppressionsKept }) =>
          `Messages erased: ${messages}. Inbox updates erased: ${updates}. Sends cancelled: ${cancelledSends}. Opt-outs kept: ${stopsKept + suppressionsKept}.`,
      ),
    );
}
