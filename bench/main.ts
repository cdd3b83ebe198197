import { availableParallelism, cpus } from "node:os";
import { Command } from "commander";
import { table } from "../src/cli/command.ts";
import { providePostgres } from "../test/support/postgres-server.ts";
import { fromCsv, throughTheClient } from "./callers.ts";
import { BATCH, CHANNELS, PUSH, SMS, SMS_BATCH } from "./channels.ts";
import { claiming } from "./claiming.ts";
import { listing } from "./listing.ts";
import { accepting, ceiling, endToEnd, replaying, throughToWebhook } from "./scenarios.ts";
import { median } from "./timing.ts";

const options = new Command("npm run bench --")
  .option("--rounds <n>", "alternating rounds", Number, 3)
  .option("--seconds <n>", "of load in each", Number, 5)
  .option("--connections <n>", "open at once", Number, 128)
  .option("--only <pattern>", "measures to run beside the ceiling, like 'SQLite: accepting'", "")
  .parse()
  .opts();

const postgres = await providePostgres();
if (!postgres) console.log("PostgreSQL is not installed, so only SQLite is measured.");

const engines = [["SQLite", undefined], ...(postgres ? [["PostgreSQL", postgres.url]] : [])];
const onEachEngine = [
  ["accepting", accepting],
  ["accepting in batches", accepting, { traffic: SMS_BATCH, connections: 8 }],
  ["through the client", throughTheClient],
  ["a CSV file of 10,000", fromCsv, { rows: 10_000 }],
  ["a CSV file of 1,000,000", fromCsv, { rows: 1_000_000 }],
  ["pushing", accepting, { traffic: PUSH }],
  ["pushing in batches", accepting, { traffic: BATCH, connections: 8 }],
  ["replaying", replaying],
  ["end to end", endToEnd],
  ["through to a webhook", throughToWebhook],
  ...Object.entries(CHANNELS).map(([name, traffic]) => [name, endToEnd, { traffic }]),
  ["claiming from 1,000", claiming, { depth: 1000 }],
  ["claiming from 1,000,000", claiming, { depth: 1_000_000 }],
  ["listing from 1,000", listing, { traffic: PUSH, depth: 1000 }],
  ["listing from 1,000,000", listing, { traffic: PUSH, depth: 1_000_000 }],
];
const measures = [
  { name: "Fastify doing nothing", run: () => ceiling({ ...options, traffic: SMS }) },
  ...engines
    .flatMap(([engine, postgresUrl]) =>
      onEachEngine.map(([name, scenario, settings]) => ({
        name: `${engine}: ${name}`,
        run: () => scenario({ ...options, postgresUrl, traffic: SMS, ...settings }),
      })),
    )
    .filter(({ name }) => new RegExp(options.only, "i").test(name)),
].map((measure) => ({ ...measure, results: [] }));

try {
  for (let round = 1; round <= options.rounds; round++) {
    for (const { name, run, results } of measures) {
      results.push(await run());
      console.error(`round ${round}, ${name}: ${Math.round(results.at(-1).perSecond)}/s`);
    }
  }
} finally {
  postgres?.stop();
}

const ratesOf = ({ results }) => results.map((result) => Math.round(result.perSecond));
const rows = measures.map((measure) => {
  const rates = ratesOf(measure);
  return [
    measure.name,
    median(rates).toFixed(0),
    `${Math.min(...rates)}-${Math.max(...rates)}`,
    `${Math.floor((100 * median(rates)) / median(ratesOf(measures[0])))}%`,
    ...["p99Ms", "peakMegabytes"].map((name) =>
      name in measure.results[0]
        ? median(measure.results.map((result) => result[name])).toFixed(1)
        : "",
    ),
  ];
});

console.log(`
${availableParallelism()} cores of ${cpus()[0].model}, Node.js ${process.versions.node}.
Medians of ${options.rounds} rounds of ${options.seconds} s, ${options.connections} connections, every commit synced.

${table([["", "A second", "Range", "Of ceiling", "p99 answer, ms", "Peak MB"], ...rows])}`);
