import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { CHECKS, check } from "./checker.ts";
import { PLANTS } from "./plants.ts";
import { run } from "./run.ts";
import { startSendonce } from "./sendonce.ts";
import { startUsualStack } from "./usual-stack.ts";

const TARGETS = {
  sqlite: [startSendonce, {}],
  postgres: [startSendonce, { onPostgres: true }],
  // It has only the one route.
  usual: [startUsualStack, { mix: { send: 1 } }],
};
/** Enough for each planted fault to show. */
const PLANTED_RUN = { intents: 12_000, kills: 8, kinds: ["SIGKILL", "provider outage"] };

function whole(typed) {
  if (/^\d+$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("It must be a whole number.");
}

const { only, planted, ...options } = new Command("npm run torture --")
  .option("--intents <n>", "messages that clients mean to send", whole, 20_000)
  .option("--kills <n>", "SIGKILLs; the other faults come in proportion", whole, 8)
  .option("--seed <n>", "decides the operations and the faults", whole, randomInt(1e6))
  .addOption(
    new Option("--only <targets...>", "usual is Fastify, @node-idempotency and BullMQ")
      .choices(Object.keys(TARGETS))
      .default(["sqlite", "postgres"]),
  )
  .option("--planted [pattern]", "plant each fault in turn, and fail unless the checker catches it")
  .parse()
  .opts();

function progressOf(name, total) {
  let shown = 0;
  return (done, faults) => {
    if (done < shown + Math.max(total / 20, 10_000)) return;
    shown = done;
    console.error(`${name}: ${done} intents, ${faults.SIGKILL ?? 0} kills`);
  };
}

async function torture() {
  const rows = {};
  for (const name of only) {
    const [start, settings] = TARGETS[name];
    const evidence = await run(start, {
      ...options,
      ...settings,
      onProgress: progressOf(name, options.intents),
    });
    const { violations, figures } = check(evidence);
    const isOurs = evidence.report !== undefined;
    const counts = Object.entries(violations).filter(
      ([check]) => isOurs || /keys|duplicates|losses/.test(check),
    );
    const cells = {
      Intents: figures.intents,
      Accepted: figures.accepted,
      "Copies that providers took": figures.copies,
      "Tries that failed and were repeated": evidence.retries,
      ...evidence.faults,
      ...Object.fromEntries(counts.map(([check, found]) => [CHECKS[check], found.length])),
      "Keys stuck in progress": figures.stuck,
      ...(isOurs && {
        "Second copies that the operator chose": figures.resent,
        "Unknown at the end": figures.unknown,
        "Of those, not taken by a provider": figures.unknownAndNotTaken,
        "Ever unknown through our faults": figures.unknownByFaults,
        "Bound on those": evidence.unknownBound,
      }),
      Seconds: evidence.seconds,
    };
    for (const [row, cell] of Object.entries(cells)) rows[row] = { ...rows[row], [name]: cell };
    for (const [check, found] of isOurs ? counts : []) {
      for (const what of found.slice(0, 5)) console.error(`${name}, ${check}: ${what}`);
      if (found.length > 0) process.exitCode = 1;
    }
  }
  console.table(rows);
}

async function plantEach() {
  const rows = {};
  for (const [plant, { caughtBy }] of Object.entries(PLANTS)) {
    if (planted !== true && !plant.includes(planted)) continue;
    const { violations } = check(await run(startSendonce, { ...options, ...PLANTED_RUN, plant }));
    rows[plant] = { check: CHECKS[caughtBy], found: violations[caughtBy].length };
    console.error(`${plant}: ${rows[plant].found > 0 ? "caught" : "NOT CAUGHT"}`);
    if (rows[plant].found === 0) process.exitCode = 1;
  }
  console.table(rows);
}

console.log(`Seed ${options.seed}`);
await (planted ? plantEach() : torture());
