import { userInfo } from "node:os";
import { Argument, type Command } from "commander";
import { findAccount, listAccounts } from "../../accounts/accounts.ts";
import type { Reader } from "../../db/reader.ts";
import type { Verdict } from "../../db/tables.ts";
import {
  findUnknowns,
  type Obstacle,
  resolveUnknowns,
  type UnknownFilter,
} from "../../dispatch/unknowns.ts";
import type { TrackedMessage } from "../../messages/tracked.ts";
import { InputError } from "../../support/input-error.ts";
import { isoTime } from "../../support/time.ts";
import { table, withDatabase } from "../command.ts";
import { parseTime } from "../options.ts";

interface FilterOptions {
  readonly account?: string;
  readonly provider?: string;
  readonly code?: string;
  readonly since?: number;
  readonly until?: number;
}

interface ResolveOptions extends FilterOptions {
  readonly all?: boolean;
  readonly dryRun?: boolean;
  readonly by?: string;
  readonly note?: string;
}

const DONE: Readonly<Record<Verdict, string>> = {
  sent: "marked as sent",
  failed: "marked as failed and refunded",
  resend: "queued to be sent again",
};

const OBSTACLES: Readonly<Record<Obstacle, string>> = {
  not_unknown: "it is not an unknown message that matches",
  past_its_lifetime: "its ttlSeconds or its login code has run out",
  being_replayed: "its provider is being asked about it now; try again shortly",
};

const withFilter = (command: Command) =>
  command
    .option("--account <name>", "only this account's")
    .option("--provider <name>", "only calls to this provider")
    .option("--code <code>", "only those unknown for this reason, such as http_503")
    .option("--since <time>", "only calls made at or after this date or time", parseTime)
    .option("--until <time>", "only calls made before it", parseTime);

export function addUnknownCommands(program: Command): void {
  const unknowns = program
    .command("unknown")
    .description("decide about messages that may or may not have been sent");

  withFilter(unknowns.command("list"))
    .description("list them, oldest first, with what is known")
    .action((options: FilterOptions, command: Command) =>
      withDatabase(command, async (db) => {
        const names = new Map((await listAccounts(db)).map(({ id, name }) => [id, name]));
        const list = [];
        for await (const batch of findUnknowns(db, await filterOf(db, options))) {
          list.push(...batch.map((tracked) => describe(tracked, names)));
        }
        const rows = list.map((one) =>
          [
            one.messageId,
            one.account,
            one.type,
            one.to.join(","),
            one.provider,
            one.calledAt,
            one.code,
            one.replayAt ?? "",
          ].map(String),
        );
        const heading = [
          "MESSAGE",
          "ACCOUNT",
          "TYPE",
          "TO",
          "PROVIDER",
          "CALLED",
          "WHY",
          "NEXT REPLAY",
        ];
        const isFiltered = Object.keys(options).length > 0;
        const none = isFiltered ? "No unknown matches the filter." : "There are no unknowns.";
        return {
          json: { unknowns: list },
          text: list.length > 0 ? table([heading, ...rows]) : none,
        };
      }),
    );

  withFilter(unknowns.command("resolve"))
    .description("record what became of them, or send them again")
    .addArgument(new Argument("<verdict>", "what you have decided").choices(Object.keys(DONE)))
    .argument("[message-id...]", "which ones; or give a filter, or --all")
    .option("--all", "every unknown")
    .option("--dry-run", "show what would be decided, and change nothing")
    .option("--by <name>", "who decided (default: your login)")
    .option("--note <text>", "why")
    .addHelpText(
      "after",
      `
  sent    It did go out. It stays paid for.
  failed  It did not. The money goes back.
  resend  Send it again, at no further charge. The recipient may get it twice.

A receipt that comes later overrides any of them.

Example:
  sendonce unknown resolve resend --provider main --code http_503 --since 2030-01-02 --dry-run`,
    )
    .action((verdict: Verdict, ids: string[], options: ResolveOptions, command: Command) =>
      withDatabase(command, async (db) => {
        const { all, dryRun = false, note } = options;
        const filter = { ...(await filterOf(db, options)), ids: ids.length > 0 ? ids : undefined };
        if (!all && Object.values(filter).every((value) => value === undefined)) {
          throw new InputError(
            "Say which: give message ids, a filter such as --provider, or --all.",
          );
        }
        const by = options.by?.trim() || userInfo().username;
        const found = await resolveUnknowns(db, filter, { verdict, by, note }, { dryRun });
        const foundIds = new Set(found.map(({ messageId }) => messageId));
        const missing = ids.filter((id) => !foundIds.has(id));
        const resolved = found
          .filter(({ obstacle }) => !obstacle)
          .map(({ messageId }) => messageId);
        const skipped = [
          ...found.flatMap(({ messageId, obstacle }) => (obstacle ? { messageId, obstacle } : [])),
          ...missing.map((messageId) => ({ messageId, obstacle: "not_unknown" as const })),
        ];
        if (skipped.length > 0) process.exitCode = 1;
        const text = [
          ...resolved,
          ...skipped.map(
            ({ messageId, obstacle }) => `${messageId} is left as it is: ${OBSTACLES[obstacle]}.`,
          ),
          dryRun
            ? `${resolved.length} would be ${DONE[verdict]}. Nothing was changed.`
            : `${resolved.length} ${DONE[verdict]}, as decided by ${by}.`,
        ].join("\n");
        return { json: { verdict, by, dryRun, resolved, skipped }, text };
      }),
    );
}

async function filterOf(reader: Reader, options: FilterOptions): Promise<UnknownFilter> {
  const { account, provider, code, since, until } = options;
  const accountId = account === undefined ? undefined : (await findAccount(reader, account)).id;
  return { accountId, provider, code, sinceMs: since, untilMs: until };
}

function describe(tracked: TrackedMessage, accountNames: ReadonlyMap<number, string>) {
  const { message, attempts, rulings } = tracked;
  const call = attempts
    .sort((a, b) => a.number - b.number)
    .findLast(({ outcome }) => outcome === "unknown");
  return {
    messageId: message.id,
    account: accountNames.get(message.account_id),
    type: message.type,
    from: message.sender,
    to: tracked.having("unknown").map(({ address }) => address),
    provider: call?.provider,
    code: call?.error_code,
    calledAt: call && isoTime(call.started_at_ms),
    replayAt: call?.replay_at_ms ? isoTime(call.replay_at_ms) : null,
    decisions: rulings
      .filter(({ decided_by }) => decided_by !== null)
      .map(({ kind, decided_by, note, created_at_ms }) => ({
        verdict: kind,
        by: decided_by,
        note,
        at: isoTime(created_at_ms),
      })),
  };
}
