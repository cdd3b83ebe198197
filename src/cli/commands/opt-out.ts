import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import type { Contact } from "../../recipients/opt-outs.ts";
import { InputError } from "../../support/input-error.ts";
import { act, table } from "../command.ts";

type OnChannel = Pick<Contact, "channel">;

const channelOption = () =>
  new Option("--channel <channel>", "inbox is every nudge to an email address")
    .choices([...CHANNELS, "inbox"])
    .default("sms");

export function addOptOutCommands(program: Command): void {
  const optOuts = program
    .command("opt-out")
    .description("see and change whom an account may not send to");

  optOuts
    .command("list <account>")
    .description("list the opted-out and suppressed addresses")
    .action((account: string, _, command: Command) =>
      act(command, "opt-out list", { account }, ({ optOuts }) =>
        table([
          ["CHANNEL", "ADDRESS", "REASON", "SINCE"],
          ...optOuts.map(({ channel, address, reason, since }) => [
            channel,
            address ?? "(erased)",
            reason,
            since,
          ]),
        ]),
      ),
    );

  for (const [verb, description] of [
    ["add", "stop an account's messages to an address, queued ones too"],
    ["remove", "allow new messages to an address again"],
  ] as const) {
    optOuts
      .command(`${verb} <account> <address>`)
      .description(description)
      .addOption(channelOption())
      .action((account: string, typed: string, { channel }: OnChannel, command: Command) =>
        act(
          command,
          `opt-out ${verb}`,
          { account, address: typed, channel },
          ({ address, changed, optedOut }) =>
            `${address} ${changed ? "is now" : "was already"} ${optedOut ? "blocked" : "allowed"} on ${channel}.`,
        ),
      );
  }

  optOuts
    .command("import <account> <file>")
    .description("add every address in a list or CSV file; exits with 1 if a line is rejected")
    .addOption(channelOption())
    .option("--column <heading-or-number>", "where the addresses are, if several columns hold some")
    .action(
      (account: string, file: string, options: OnChannel & { column?: string }, command: Command) =>
        act(
          command,
          "opt-out import",
          { account, ...options, csv: readList(file) },
          ({ added, already, rejected, channel }) => {
            if (rejected.length > 0) process.exitCode = 1;
            return [
              ...rejected.map(
                ({ line, value }) =>
                  `Line ${line}: ${JSON.stringify(value)} is no whole address, and is NOT blocked.`,
              ),
              `${added} now blocked on ${channel}, ${already} already, ${rejected.length} rejected.`,
            ].join("\n");
          },
        ),
    );
}

function readList(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new InputError(`Cannot read the list: ${(error as Error).message}`);
  }
}
