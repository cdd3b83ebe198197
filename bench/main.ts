import { availableParallelism, cpus } from "node:os";
import { Command } from "commander";
import { table } from "../src/cli/command.ts";
import { providePostgres } from "../test/support/postgres-server.ts";
import { measuresFor, TARGETS } from "./measures.ts";
import { spread, watchSteal } from "./timing.ts";

const FIGURES = {
  perSecond: "A second",
  p99Ms: "p99, ms",
  answerMs: "To the answer, ms",
  providerMs: "To the provider, ms",
  peakMegabytes: "Peak MB",
  bytesEach: "Bytes each",
  stolenPercent: "CPU stolen, %",
};

const options = new Command("npm run bench --")
  .option("--rounds <n>", "alternating rounds", Number, 3)
  .option("--seconds <n>", "of load in each", Number, 5)
  .option("--warm-up <n>", "seconds of load before each", Number, 10)
  .option("--connections <n>", "open at once", Number, 128)
  .option("--interfaces", "measure the other channels and interfaces, which have no peer")
  .option("--only <pattern>", "the measures whose names match, like 'end to end'", "")
  .parse()
  .opts();

const postgres = await providePostgres();
if (!postgres) console.log("PostgreSQL is not installed, so only SQLite is measured.");

const measures = measuresFor(options, postgres?.url).filter(({ name }) =>
  new RegExp(options.only, "i").test(name),
);
const results = new Map(measures.map(({ name }) => [name, []]));
try {
  for (let round = 1; round <= options.rounds; round++) {
    for (const { name, run } of round % 2 ? measures : measures.toReversed()) {
      const stolenPercent = watchSteal();
      const result = { ...(await run()), stolenPercent: stolenPercent() };
      results.get(name).push(result);
      const figures = Object.keys(FIGURES).filter((figure) => figure in result);
      console.error(
        `round ${round}, ${name}: ${figures.map((f) => `${f} ${spread([result[f]])}`).join(", ")}`,
      );
    }
  }
} finally {
  postgres?.stop();
}

const valuesOf = (name, figure) => results.get(name).flatMap((result) => result[figure] ?? []);
const rows = measures.map(({ name }) => [
  name,
  ...Object.keys(FIGURES).map((figure) => spread(valuesOf(name, figure))),
]);
const ratios = TARGETS.filter(([ours, theirs]) => results.has(ours) && results.has(theirs)).map(
  ([ours, theirs, figure, target]) => {
    const against = valuesOf(theirs, figure);
    const byRound = valuesOf(ours, figure).map((value, round) => value / against[round]);
    return [ours, theirs, FIGURES[figure], spread(byRound), target];
  },
);

console.log(`
${availableParallelism()} cores of ${cpus()[0].model}, Node.js ${process.versions.node}.
Medians and ranges of ${options.rounds} rounds of ${options.seconds} s, ${options.connections} connections, every commit synced.

${table([["", ...Object.values(FIGURES)], ...rows])}`);
if (ratios.length > 0)
  console.log(`\n${table([["", "Against", "", "Ratio", "Target"], ...ratios])}`);
