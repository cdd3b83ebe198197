import { type Command, InvalidArgumentError, Option } from "commander";
import {
  changeAccount,
  createAccount,
  findAccount,
  type LimitChanges,
  listAccounts,
} from "../../accounts/accounts.ts";
import { formatDollars, parseDollars } from "../../billing/money.ts";
import { PLAN_NAMES } from "../../billing/plans.ts";
import { topUp } from "../../billing/top-up.ts";
import type { PlanName } from "../../db/tables.ts";
import { InputError } from "../../support/input-error.ts";
import { withDatabase } from "../command.ts";
import { credentialText, describeAccount, describeAccounts } from "../views.ts";

interface SetOptions {
  readonly plan?: PlanName;
  readonly rate?: LimitChanges["requestsPerSecond"] | "none";
  readonly burst?: LimitChanges["burst"];
  readonly smsQuota?: LimitChanges["smsSegments"] | "none";
  readonly mmsQuota?: LimitChanges["mmsMessages"] | "none";
}

const planOption = () => new Option("--plan <plan>", "prices and limits").choices(PLAN_NAMES);

export function addAccountCommands(program: Command): void {
  const accounts = program.command("account").description("create, inspect and fund accounts");

  accounts
    .command("create <name>")
    .description("create an account and its first credential")
    .addOption(planOption().default("self-hosted"))
    .action((name: string, { plan }: { plan: PlanName }, command: Command) =>
      withDatabase(
        command,
        async (db) => {
          const { account, credential } = await createAccount(db, name, plan);
          return {
            json: { id: account.public_id, name: account.name, plan, ...credential },
            text: `Created ${account.name} (${account.public_id}) on the ${plan} plan.\n\n${credentialText(credential)}`,
          };
        },
        { create: true },
      ),
    );

  accounts
    .command("list")
    .description("list the accounts and their balances")
    .action((_, command: Command) =>
      withDatabase(command, async (db) => describeAccounts(await listAccounts(db))),
    );

  accounts
    .command("show <name>")
    .description("show an account's balance, limits, senders and credentials")
    .action((name: string, _, command: Command) =>
      withDatabase(command, async (db) => describeAccount(db, await findAccount(db, name))),
    );

  accounts
    .command("set <name>")
    .description("change an account's plan or limits")
    .addOption(planOption())
    .option("--rate <limit>", "sends a second", limitParser(1, "none", "plan"))
    .option("--burst <limit>", "sends at once, before the rate applies", limitParser(1, "plan"))
    .option(
      "--sms-quota <limit>",
      "segments a month to each country",
      limitParser(0, "none", "plan"),
    )
    .option(
      "--mms-quota <limit>",
      "messages a month to each country",
      limitParser(0, "none", "plan"),
    )
    .addHelpText("after", '\nA limit is a whole number, "none", or "plan" for the plan\'s own.')
    .action((name: string, options: SetOptions, command: Command) =>
      withDatabase(command, async (db) => {
        if (Object.keys(options).length === 0) {
          throw new InputError(
            "Nothing to change. `sendonce account set --help` lists the options.",
          );
        }
        const { plan, rate, burst, smsQuota, mmsQuota } = options;
        const orNull = <Limit>(limit: Limit | "none") => (limit === "none" ? null : limit);
        const limits = {
          requestsPerSecond: orNull(rate),
          burst,
          smsSegments: orNull(smsQuota),
          mmsMessages: orNull(mmsQuota),
        };
        const { id } = await findAccount(db, name);
        return describeAccount(db, await changeAccount(db, id, { plan, limits }));
      }),
    );

  accounts
    .command("topup <name> <dollars>")
    .description("add to an account's balance, once for each key")
    .requiredOption("--key <key>", "the payment's reference: repeating it adds nothing")
    .addHelpText("after", "\nExample:\n  sendonce account topup acme 25.50 --key invoice-1042")
    .action((name: string, dollars: string, { key }: { key: string }, command: Command) =>
      withDatabase(command, async (db) => {
        const { id } = await findAccount(db, name);
        const result = await topUp(db, id, parseDollars(dollars), key);
        const amount = formatDollars(result.amountMicros);
        const done = result.replayed
          ? `${amount} was already added under this key`
          : `Added ${amount}`;
        return {
          json: result,
          text: `${done}. The balance is ${formatDollars(result.balanceMicros)}.`,
        };
      }),
    );
}

function limitParser(least: number, ...words: readonly string[]) {
  return (typed: string): number | string => {
    if (words.includes(typed)) return typed;
    if (/^\d{1,9}$/.test(typed) && Number(typed) >= least) return Number(typed);
    throw new InvalidArgumentError(
      `It must be a whole number from ${least}, or ${words.join(" or ")}.`,
    );
  };
}
