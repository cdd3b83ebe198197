import { Argument, type Command, Option } from "commander";
import type { OutputOf } from "../../admin/actions.ts";
import { formatDollars, parseDollars } from "../../billing/money.ts";
import { FEE_KINDS, type FeeKind } from "../../billing/payments.ts";
import { statementsAsCsv } from "../../billing/statements.ts";
import { act, table } from "../command.ts";
import { parseWindow, switchOption } from "../options.ts";
import { parseTerms } from "../terms.ts";
import { accountText, credentialText, statementText } from "../views.ts";

interface SetOptions {
  readonly plan?: string;
  readonly endTerm?: boolean;
  readonly paid?: boolean;
  readonly restrictedContent?: boolean;
  readonly requireKey?: boolean;
  readonly repeatGuard?: number;
}

const planOption = () =>
  new Option("--plan <plan>", "prices and limits; `sendonce plan list` shows them");

function postingText(
  verb: string,
  { replayed, amountMicros, balanceMicros }: OutputOf<"account topup">,
): string {
  const amount = formatDollars(amountMicros);
  return `${amount} was ${replayed ? `already ${verb} under this key` : verb}. The balance is ${formatDollars(balanceMicros)}.`;
}

export function addAccountCommands(program: Command): void {
  const accounts = program
    .command("account")
    .description("create, inspect, fund and bill accounts");

  accounts
    .command("create <name>")
    .description("create an account and its first credential")
    .addOption(planOption().default("self-hosted"))
    .action((name: string, { plan }: { plan: string }, command: Command) =>
      act(
        command,
        "account create",
        { name, plan },
        (created) =>
          `Created ${created.name} (${created.id}) on the ${plan} plan.\n\n${credentialText(created)}`,
      ),
    );

  accounts
    .command("list")
    .description("list the accounts and their balances")
    .action((_, command: Command) =>
      act(command, "account list", {}, ({ accounts }) =>
        table([
          ["NAME", "PLAN", "SENDING", "BALANCE", "ID"],
          ...accounts.map(({ name, plan, paused, balanceMicros, id }) => [
            name,
            plan,
            paused ? "PAUSED" : "on",
            formatDollars(balanceMicros),
            id,
          ]),
        ]),
      ),
    );

  accounts
    .command("show <name>")
    .description("show an account's balance, limits, senders and credentials")
    .action((account: string, _, command: Command) =>
      act(command, "account show", { account }, accountText),
    );

  accounts
    .command("set <name> [term=value...]")
    .description("change an account's plan or guards, or give it terms of its own")
    .addOption(planOption())
    .option("--end-term", "with --plan: release it from a term that is still running")
    .addOption(switchOption("--paid", "whether it owes its plan's monthly fee"))
    .addOption(
      switchOption(
        "--restricted-content",
        "whether it sends about sex, hate, alcohol, firearms or tobacco",
      ),
    )
    .addOption(switchOption("--require-key", "refuse a send that has no Idempotency-Key"))
    .option(
      "--repeat-guard <window>",
      'send one text to one recipient only once in this long: 90s, 10m, 2h, 1d or "off"',
      parseWindow,
    )
    .addHelpText(
      "after",
      '\n`sendonce plan list` shows the terms. The value "plan" goes back to the plan\'s.\n\nExample:\n  sendonce account set acme sms=0.0038 requestsPerSecond=50 smsSegments=none',
    )
    .action((account: string, pairs: string[], options: SetOptions, command: Command) => {
      const { requireKey: requiresKey, repeatGuard: repeatWindowMs, ...others } = options;
      return act(
        command,
        "account set",
        { account, ...others, requiresKey, repeatWindowMs, terms: parseTerms(pairs) },
        accountText,
      );
    });

  for (const [verb, description, state] of [
    [
      "pause",
      "hold an account's messages in the queue; its sends are still accepted",
      "is paused. Its messages wait until you resume it, or they expire",
    ],
    ["resume", "let a paused account's messages go", "is sending"],
  ] as const) {
    accounts
      .command(`${verb} <name>`)
      .description(description)
      .action((account: string, _, command: Command) =>
        act(command, `account ${verb}`, { account }, ({ name }) => `${name} ${state}.`),
      );
  }

  accounts
    .command("topup <name> <dollars>")
    .description("add to an account's balance, once for each key")
    .requiredOption("--key <key>", "the payment's reference: repeating it adds nothing")
    .addHelpText("after", "\nExample:\n  sendonce account topup acme 25.50 --key invoice-1042")
    .action((account: string, dollars: string, { key }: { key: string }, command: Command) =>
      act(
        command,
        "account topup",
        { account, amountMicros: parseDollars(dollars), key },
        (result) => postingText("added", result),
      ),
    );

  accounts
    .command("fee")
    .description("charge a fee to an account's balance, once for each key")
    .argument("<name>")
    .addArgument(new Argument("<kind>").choices(FEE_KINDS))
    .argument("<dollars>")
    .requiredOption("--key <key>", "the fee's reference: repeating it charges nothing")
    .addHelpText(
      "after",
      "\nExample:\n  sendonce account fee acme number 1.15 --key number-0100-2030-01",
    )
    .action(
      (
        account: string,
        kind: FeeKind,
        dollars: string,
        { key }: { key: string },
        command: Command,
      ) =>
        act(
          command,
          "account fee",
          { account, kind, amountMicros: parseDollars(dollars), key },
          (result) => postingText("charged", result),
        ),
    );

  accounts
    .command("statement <name>")
    .description("show an account's statement for each billing period")
    .option("--period <number>", "only this one; the first is 1")
    .addOption(new Option("--csv", "print it as CSV"))
    .action(
      (account: string, { period, csv }: { period?: string; csv?: boolean }, command: Command) =>
        act(command, "account statement", { account, period }, (found) =>
          csv ? statementsAsCsv(found.account, found.statements).trimEnd() : statementText(found),
        ),
    );
}
