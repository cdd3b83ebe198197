import { scratchDatabase } from "../../test/support/scratch-database.ts";
import { COMMANDS } from "./commands.ts";
import { drain, sample } from "./fill.ts";
import { JOBS } from "./jobs.ts";
import { REQUESTS } from "./requests.ts";

/** Runs the measures in order, on a site that holds `size` messages. Gives the figures by label. */
export async function measureAll(site, { size, postgresUrl, only }) {
  const scratches = [];
  const scene = {
    ...site,
    ...(await sample(site)),
    size,
    /** An empty database on the same engine. */
    async scratch() {
      scratches.push(await scratchDatabase(postgresUrl));
      return scratches.at(-1);
    },
  };
  const figures = new Map();
  try {
    for (const [name, measure] of Object.entries({ ...REQUESTS, ...COMMANDS, ...JOBS })) {
      if (!only.test(name)) continue;
      const byUnit = await measure(scene).catch((cause) => {
        throw new Error(`${name} failed at ${size} messages`, { cause });
      });
      for (const [unit, value] of Object.entries(byUnit)) figures.set(`${name}, ${unit}`, value);
    }
    await drain(site);
    return figures;
  } finally {
    for (const scratch of scratches) await scratch.remove();
  }
}
