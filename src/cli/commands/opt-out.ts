import { type Command, Option } from "commander";
import { findAccount } from "../../accounts/accounts.ts";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import { RECIPIENT_ADDRESSES } from "../../recipients/addresses.ts";
import { type Contact, contactOf, listOptOuts, setOptOut } from "../../recipients/opt-outs.ts";
import { InputError } from "../../support/input-error.ts";
import { isoTime } from "../../support/time.ts";
import { table, withDatabase } from "../command.ts";

export function addOptOutCommands(program: Command): void {
  const optOuts = program
    .command("opt-out")
    .description("see and change whom an account may not send to");

  optOuts
    .command("list <account>")
    .description("list the opted-out and suppressed addresses")
    .action((name: string, _, command: Command) =>
      withDatabase(command, async (db) => {
        const rows = await listOptOuts(db, (await findAccount(db, name)).id);
        const list = rows.map(({ channel, address, reason, since_ms }) => ({
          channel,
          address: address || "(erased)",
          reason,
          since: isoTime(since_ms),
        }));
        const text = table([["CHANNEL", "ADDRESS", "REASON", "SINCE"], ...list.map(Object.values)]);
        return { json: { optOuts: list }, text };
      }),
    );

  for (const [verb, optedOut, description] of [
    ["add", true, "stop an account's messages to an address, queued ones too"],
    ["remove", false, "allow new messages to an address again"],
  ] as const) {
    optOuts
      .command(`${verb} <account> <address>`)
      .description(description)
      .addOption(
        new Option("--channel <channel>", "inbox is every nudge to an email address")
          .choices([...CHANNELS, "inbox"])
          .default("sms"),
      )
      .action(
        (name: string, typed: string, { channel }: Pick<Contact, "channel">, command: Command) =>
          withDatabase(command, async (db) => {
            const { normalise, expected } =
              RECIPIENT_ADDRESSES[channel === "inbox" ? "email" : channel];
            const address = normalise(typed);
            if (!address)
              throw new InputError(
                `On ${channel}, an address must be ${expected}. Check --channel.`,
              );
            const contact = contactOf(db, (await findAccount(db, name)).id, channel, address);
            const changed = await setOptOut(db, contact, optedOut ? "operator" : undefined);
            const state = `${changed ? "is now" : "was already"} ${optedOut ? "blocked" : "allowed"}`;
            return {
              json: { channel, address, optedOut, changed },
              text: `${address} ${state} on ${channel}.`,
            };
          }),
      );
  }
}
