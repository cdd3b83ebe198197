import { type Command, InvalidArgumentError, Option } from "commander";
import { type Account, changeAccount, findAccount } from "../../accounts/accounts.ts";
import {
  CHANNEL_MODES,
  type InboxSettings,
  inboxSettingsOf,
  type PaidChannel,
} from "../../accounts/inbox-settings.ts";
import { SANDBOX } from "../../accounts/routes.ts";
import { defaultSender, listSenders } from "../../accounts/senders.ts";
import { creditsOf } from "../../billing/credits.ts";
import type { Reader } from "../../db/reader.ts";
import { TEMPLATE_LANGUAGE, TEMPLATE_NAME } from "../../messages/content.ts";
import { InputError } from "../../support/input-error.ts";
import { type Output, table, withDatabase } from "../command.ts";
import { limitParser, parseWindow } from "../options.ts";

interface SetOptions extends Partial<Omit<InboxSettings, "nudgeDelayMs">> {
  readonly nudgeDelay?: number;
}

const modeOption = (channel: PaidChannel) =>
  new Option(`--${channel} <mode>`, "on_request sends only when a push names the channel").choices(
    CHANNEL_MODES,
  );

const textParser = (pattern: RegExp, expected: string) => (typed: string) => {
  const text = typed.trim().normalize();
  if (pattern.test(text)) return text;
  throw new InvalidArgumentError(`It must be ${expected}.`);
};

export function addInboxCommands(program: Command): void {
  const inbox = program
    .command("inbox")
    .description("see and change how an account nudges its recipients");

  inbox
    .command("show <account>")
    .description("show the inbox settings, and the sender on each channel")
    .action((name: string, _, command: Command) =>
      withDatabase(command, async (db) => describeInbox(db, await findAccount(db, name))),
    );

  inbox
    .command("set <account>")
    .description("change the inbox settings")
    .addOption(modeOption("sms"))
    .addOption(modeOption("whatsapp"))
    .option(
      "--business-name <name>",
      "what recipients know the account as",
      textParser(/^\P{Cc}{1,64}$/u, "1 to 64 characters on one line"),
    )
    .option(
      "--nudge-delay <time>",
      'how long a retract has to stop a nudge: 2s, 1m or "off"',
      parseWindow,
    )
    .option(
      "--low-balance-credits <credits>",
      "the threshold of credits.low_balance",
      limitParser(0),
    )
    .option(
      "--whatsapp-template <name>",
      "an approved template's name or id",
      textParser(TEMPLATE_NAME, "letters, digits and underscores"),
    )
    .option(
      "--whatsapp-language <code>",
      "the template's language",
      textParser(TEMPLATE_LANGUAGE, "a code like en or pt_BR"),
    )
    .action((name: string, options: SetOptions, command: Command) =>
      withDatabase(command, async (db) => {
        if (Object.keys(options).length === 0) {
          throw new InputError("Nothing to change. `sendonce inbox set --help` lists the options.");
        }
        const { nudgeDelay: nudgeDelayMs, ...others } = options;
        const { id } = await findAccount(db, name);
        return describeInbox(
          db,
          await changeAccount(db, id, { inbox: { ...others, nudgeDelayMs } }),
        );
      }),
    );
}

async function describeInbox(reader: Reader, account: Account): Promise<Output> {
  const settings = inboxSettingsOf(account);
  const { balance, threshold } = creditsOf(account);
  const all = await listSenders(reader, account.id);
  const [email, sms, whatsapp] = (["email", "sms", "whatsapp"] as const).map((channel) => {
    const sender = defaultSender(all, channel);
    return sender
      ? `from ${sender.address}${sender.route === SANDBOX ? " (sandbox)" : ""}`
      : "with NO SENDER, so none goes";
  });
  return {
    json: { ...settings, credits: balance },
    text: table([
      ["Business name", settings.businessName],
      ["Email", `always, ${email}`],
      ["SMS", `${settings.sms}, ${sms}`],
      ["WhatsApp", `${settings.whatsapp}, ${whatsapp}`],
      ["Template", `${settings.whatsappTemplate} (${settings.whatsappLanguage})`],
      ["Nudge delay", `${settings.nudgeDelayMs / 1000} s`],
      ["Credits", `${balance}, low under ${threshold}`],
    ]),
  };
}
