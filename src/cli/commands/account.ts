import { type Command, Option } from "commander";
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
import { limitParser, parseWindow } from "../options.ts";
import { credentialText, describeAccount, describeAccounts } from "../views.ts";

interface SetOptions {
  readonly plan?: PlanName;
  readonly rate?: LimitChanges["requestsPerSecond"] | "none";
  readonly burst?: LimitChanges["burst"];
  readonly smsQuota?: LimitChanges["smsSegments"] | "none";
  readonly mmsQuota?: LimitChanges["mmsMessages"] | "none";
  readonly codesPerAccount?: LimitChanges["codesPerAccount"] | "none";
  readonly codesPerPrefix?: LimitChanges["codesPerPrefix"] | "none";
  readonly requireKey?: "on" | "off";
  readonly repeatGuard?: number;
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
    .description("change an account's plan, limits or guards")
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
    .option(
      "--codes-per-account <limit>",
      "login codes an hour that nobody enters",
      limitParser(0, "none", "plan"),
    )
    .option(
      "--codes-per-prefix <limit>",
      "the same, to each block of 1,000 numbers",
      limitParser(0, "none", "plan"),
    )
    .addOption(
      new Option("--require-key <switch>", "refuse a send that has no Idempotency-Key").choices([
        "on",
        "off",
      ]),
    )
    .option(
      "--repeat-guard <window>",
      'send one text to one recipient only once in this long: 90s, 10m, 2h, 1d or "off"',
      parseWindow,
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
          codesPerAccount: orNull(options.codesPerAccount),
          codesPerPrefix: orNull(options.codesPerPrefix),
        };
        const requiresKey = options.requireKey && options.requireKey === "on";
        const changes = { plan, limits, requiresKey, repeatWindowMs: options.repeatGuard };
        const { id } = await findAccount(db, name);
        return describeAccount(db, await changeAccount(db, id, changes));
      }),
    );

  for (const [verb, paused, description] of [
    ["pause", true, "hold an account's messages in the queue; its sends are still accepted"],
    ["resume", false, "let a paused account's messages go"],
  ] as const) {
    accounts
      .command(`${verb} <name>`)
      .description(description)
      .action((name: string, _, command: Command) =>
        withDatabase(command, async (db) => {
          const account = await changeAccount(db, (await findAccount(db, name)).id, { paused });
          const text = paused
            ? "is paused. Its messages wait until you resume it, or they expire"
            : "is sending";
          return { json: { name: account.name, paused }, text: `${account.name} ${text}.` };
        }),
      );
  }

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
