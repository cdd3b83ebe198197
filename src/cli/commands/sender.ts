import type { Command } from "commander";
import { SENDER_ADDRESSES } from "../../accounts/sender-addresses.ts";
import type { Channel } from "../../db/tables.ts";
import { act } from "../command.ts";
import { channelOption, collect } from "../options.ts";
import { senderText } from "../views.ts";

export function addSenderCommands(program: Command): void {
  const senders = program.command("sender").description("manage the addresses accounts send from");

  senders
    .command("add <account> <address>")
    .description("let an account send from an address, or change the address's providers")
    .addOption(channelOption())
    .requiredOption(
      "--provider <name>",
      "a provider from the configuration, or sandbox; repeat it for backups, in order",
      collect,
    )
    .addHelpText(
      "after",
      `\nAn SMS address is ${SENDER_ADDRESSES.sms.expected}.\n\nExample:\n  sendonce sender add acme +14155550100 --channel sms --provider main --provider spare`,
    )
    .action(
      (
        account: string,
        address: string,
        { channel, provider }: { channel: Channel; provider: string[] },
        command: Command,
      ) =>
        act(command, "sender add", { account, address, channel, providers: provider }, (sender) => {
          const moved =
            sender.rerouted > 0
              ? ` Its queued messages (${sender.rerouted}) will go that way too.`
              : "";
          return `${account} now sends from ${senderText(sender)}.${moved}`;
        }),
    );

  senders
    .command("remove <account> <address>")
    .description("refuse new sends from an address; accepted messages still go out")
    .addOption(channelOption())
    .action(
      (account: string, address: string, { channel }: { channel: Channel }, command: Command) =>
        act(
          command,
          "sender remove",
          { account, address, channel },
          (sender) => `Removed ${senderText(sender)}.`,
        ),
    );
}
