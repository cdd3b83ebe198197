import { type Command, Option } from "commander";
import {
  CHANNEL_MODES,
  type InboxSettings,
  type PaidChannel,
} from "../../accounts/inbox-settings.ts";
import { SANDBOX } from "../../accounts/routes.ts";
import type { OutputOf } from "../../admin/actions.ts";
import { act, table } from "../command.ts";
import { parseCount, parseWindow } from "../options.ts";

interface SetOptions extends Partial<Omit<InboxSettings, "nudgeDelayMs">> {
  readonly nudgeDelay?: number;
}

const modeOption = (channel: PaidChannel) =>
  new Option(`--${channel} <mode>`, "on_request sends only when a push names the channel").choices(
    CHANNEL_MODES,
  );

export function addInboxCommands(program: Command): void {
  const inbox = program
    .command("inbox")
    .description("see and change how an account nudges its recipients");

  inbox
    .command("show <account>")
    .description("show the inbox settings, and the sender on each channel")
    .action((account: string, _, command: Command) =>
      act(command, "inbox show", { account }, inboxText),
    );

  inbox
    .command("set <account>")
    .description("change the inbox settings")
    .addOption(modeOption("sms"))
    .addOption(modeOption("whatsapp"))
    .option("--business-name <name>", "what recipients know the account as")
    .option(
      "--nudge-delay <time>",
      'how long a retract has to stop a nudge: 2s, 1m or "off"',
      parseWindow,
    )
    .option("--low-balance-credits <credits>", "the threshold of credits.low_balance", parseCount)
    .option("--whatsapp-template <name>", "an approved template's name or id")
    .option("--whatsapp-language <code>", "the template's language")
    .action(
      (account: string, { nudgeDelay: nudgeDelayMs, ...others }: SetOptions, command: Command) =>
        act(command, "inbox set", { account, ...others, nudgeDelayMs }, inboxText),
    );
}

function inboxText(inbox: OutputOf<"inbox show">): string {
  const from = (channel: string) => {
    const sender = inbox.senders.find((one) => one.channel === channel);
    if (!sender) return "with NO SENDER, so none goes";
    return `from ${sender.address}${sender.providers.includes(SANDBOX) ? " (sandbox)" : ""}`;
  };
  return table([
    ["Business name", inbox.businessName],
    ["Email", `always, ${from("email")}`],
    ["SMS", `${inbox.sms}, ${from("sms")}`],
    ["WhatsApp", `${inbox.whatsapp}, ${from("whatsapp")}`],
    ["Template", `${inbox.whatsappTemplate} (${inbox.whatsappLanguage})`],
    ["Nudge delay", `${inbox.nudgeDelayMs / 1000} s`],
    ["Credits", `${inbox.credits}, low under ${inbox.lowBalanceCredits}`],
  ]);
}
