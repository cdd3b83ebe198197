// Times each feature on a database of N messages, and again when it has grown to 10 N.
import { Command, InvalidArgumentError } from "commander";
import { table } from "../../src/cli/command.ts";
import { providePostgres } from "../../test/support/postgres-server.ts";
import { scratchDatabase } from "../../test/support/scratch-database.ts";
import { BLOCK, fill, setUp } from "./fill.ts";
import { measureAll } from "./measure.ts";
import { openSite } from "./site.ts";

/** Enough recipients for every measure to have its own. */
const MIN_SIZE = 4 * BLOCK;

function parseSize(typed) {
  if (Number(typed) >= MIN_SIZE && Number(typed) % BLOCK === 0) return Number(typed);
  throw new InvalidArgumentError(`It must be a multiple of ${BLOCK}, from ${MIN_SIZE}.`);
}

const { small, large, only, engine } = new Command("npm run bench:features --")
  .option("--small <n>", "messages stored at first", parseSize, 20_000)
  .option("--large <n>", "messages stored then (default: ten times as many)", parseSize)
  .option("--only <pattern>", "the measures whose names match", "")
  .option("--engine <name>", "SQLite or PostgreSQL", "")
  .parse()
  .opts();
const sizes = [small, large ?? small * 10];

/** Gives each size's figures, by name. */
async function measureEngine(postgresUrl) {
  const database = await scratchDatabase(postgresUrl);
  const site = await openSite(database);
  try {
    await setUp(site);
    const columns = [];
    for (const [index, size] of sizes.entries()) {
      await fill(site, sizes[index - 1] ?? 0, size);
      columns.push(await measureAll(site, { size, postgresUrl, only: new RegExp(only, "i") }));
    }
    await site.run("audit");
    return columns;
  } finally {
    await site.close();
    await database.remove();
  }
}

const format = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
const isWanted = (name) => name.toLowerCase().includes(engine.toLowerCase());
const postgres = isWanted("PostgreSQL") ? await providePostgres() : undefined;
try {
  const header = [""];
  const rows = new Map();
  for (const [name, url] of [["SQLite"], ...(postgres ? [["PostgreSQL", postgres.url]] : [])]) {
    if (!isWanted(name)) continue;
    const [before, after] = await measureEngine(url);
    header.push(`${name}, ${format(sizes[0])}`, format(sizes[1]), "Ratio");
    for (const [label, first] of before) {
      const second = after.get(label);
      rows.getOrInsert(label, [label]).push(...[first, second, second / first].map(format));
    }
  }
  console.log(table([header, ...rows.values()]));
} finally {
  postgres?.stop();
}
