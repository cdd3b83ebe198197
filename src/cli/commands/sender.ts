import type { Command } from "commander";
import { findAccount } from "../../accounts/accounts.ts";
import { SANDBOX } from "../../accounts/routes.ts";
import { SENDER_ADDRESSES } from "../../accounts/sender-addresses.ts";
import { addSender, removeSender } from "../../accounts/senders.ts";
import type { Channel } from "../../db/tables.ts";
import { rerouteQueued } from "../../dispatch/reroute.ts";
import { InputError } from "../../support/input-error.ts";
import { type CommonOptions, withDatabase } from "../command.ts";
import { channelOption } from "../options.ts";
import { describeSender } from "../views.ts";

interface AddOptions extends CommonOptions {
  readonly channel: Channel;
  readonly provider: readonly string[];
}

export function addSenderCommands(program: Command): void {
  const senders = program.command("sender").description("manage the addresses accounts send from");

  senders
    .command("add <account> <address>")
    .description("let an account send from an address, or change the address's providers")
    .addOption(channelOption())
    .requiredOption(
      "--provider <name>",
      "a provider from the configuration, or sandbox; repeat it for backups, in order",
      (name: string, earlier: readonly string[] = []) => [...earlier, name],
    )
    .addHelpText(
      "after",
      `\nAn SMS address is ${SENDER_ADDRESSES.sms.expected}.\n\nExample:\n  sendonce sender add acme +14155550100 --channel sms --provider main --provider spare`,
    )
    .action((account: string, address: string, _, command: Command) =>
      withDatabase(command, async (db) => {
        const options = command.optsWithGlobals<AddOptions>();
        await checkProviders(options);
        const { id: accountId } = await findAccount(db, account);
        const { channel, provider } = options;
        const sender = await addSender(db, { accountId, channel, address }, provider);
        const rerouted = await rerouteQueued(db, sender);
        const { json, text } = describeSender(sender);
        const moved =
          rerouted > 0 ? ` Its queued messages (${rerouted}) will go that way too.` : "";
        return { json: { ...json, rerouted }, text: `${account} now sends from ${text}.${moved}` };
      }),
    );

  senders
    .command("remove <account> <address>")
    .description("refuse new sends from an address; accepted messages still go out")
    .addOption(channelOption())
    .action((account: string, address: string, options: { channel: Channel }, command: Command) =>
      withDatabase(command, async (db) => {
        const { id: accountId } = await findAccount(db, account);
        const sender = describeSender(await removeSender(db, { accountId, address, ...options }));
        return { ...sender, text: `Removed ${sender.text}.` };
      }),
    );
}

async function checkProviders({ config, channel, provider: names }: AddOptions): Promise<void> {
  const { providers } = (await import("../config.ts")).loadConfig(config);
  for (const name of names.filter((name) => name !== SANDBOX)) {
    const type = providers.get(name)?.type;
    if (!type) {
      const known = [...providers.keys(), SANDBOX].join(", ");
      throw new InputError(
        `No provider is named "${name}". Check --config. These exist: ${known}.`,
      );
    }
    if (!type.channels.includes(channel)) {
      throw new InputError(`The provider ${name} sends only ${type.channels.join(" and ")}.`);
    }
  }
}
