// What a long queue and many stored keys do to memory, to the start and to the rate of accepting.
import { randomUUID } from "node:crypto";
import { Command } from "commander";
import { table } from "../src/cli/command.ts";
import { openDatabase } from "../src/db/database.ts";
import { DAY_MS } from "../src/support/clock.ts";
import { shortHash } from "../src/support/hash.ts";
import { providePostgres } from "../test/support/postgres-server.ts";
import { SMS, SMS_BATCH } from "./channels.ts";
import { peakMegabytesOf, withGateway } from "./gateway.ts";
import { load, warmUp } from "./load.ts";
import { spread } from "./timing.ts";

const KEYS_PER_COMMIT = 20_000;
const SENDING = { traffic: SMS, connections: 128, warmUp: 10, seconds: 5 };

const options = new Command("npm run bench:scale --")
  .option("--queued <n>", "messages", Number, 1_000_000)
  .option("--keys <n>", "stored, with those of the messages", Number, 10_000_000)
  .option("--rounds <n>", "alternating rounds", Number, 3)
  .option("--postgres", "in place of SQLite")
  .parse()
  .opts();

/** As stored refusals, of an acceptance's size. Sending this many messages would take far longer. */
async function addKeys({ location, stored }) {
  const db = await openDatabase(location, { create: false });
  const [{ id: account_id }] = await db.rowsBy("accounts", "name", ["bench"]);
  const [{ key_hash }] = await db.run({ sql: "select key_hash from messages limit 1" });
  const [{ id: _, ...real }] = await db.transaction([account_id], (tx) =>
    tx.rowsBy("idempotency_keys", "hash", [key_hash]),
  );
  for (let left = options.keys - (await stored()); left > 0; left -= KEYS_PER_COMMIT) {
    await db.transaction([account_id], (tx) => {
      const key = { ...real, status: 429, message_id: null, expires_at_ms: tx.nowMs + 90 * DAY_MS };
      for (let made = 0; made < Math.min(left, KEYS_PER_COMMIT); made++)
        tx.insert("idempotency_keys", { ...key, hash: shortHash(randomUUID()) });
    });
  }
  await db.close();
}

const figures = new Map();
function note(name, value) {
  figures.getOrInsert(name, []).push(value);
  console.error(`${name}: ${spread([value])}`);
}

async function startAndAccept(gateway, state) {
  note(`Start to ready, ${state}, ms`, await gateway.restart());
  await warmUp(gateway, SENDING);
  const { perSecond, p99Ms } = await load(gateway, SENDING);
  note(`Accepted a second, ${state}`, perSecond);
  note(`p99, ${state}, ms`, p99Ms);
  note(`Peak MB, ${state}`, peakMegabytesOf(gateway.pid));
  return perSecond;
}

const postgres = options.postgres ? await providePostgres() : undefined;
if (options.postgres && !postgres) throw new Error("PostgreSQL is not installed.");
const withPaused = (measure) =>
  withGateway({ postgresUrl: postgres?.url, traffic: SMS }, async (gateway) => {
    await gateway.command("provider", "pause", "main");
    return measure(gateway);
  });

try {
  await withPaused(async (full) => {
    for (let queued = 0; queued < options.queued;)
      queued += (await load(full, { traffic: SMS_BATCH, connections: 8, seconds: 5 })).accepted;
    await full.command("provider", "resume", "main");
    const { received } = full.provider;
    await load(full, { ...SENDING, seconds: 20 });
    note(
      "Sent a second from the long queue, while accepting",
      (full.provider.received - received) / 20,
    );
    note("Peak MB, with the long queue", peakMegabytesOf(full.pid));
    await full.command("provider", "pause", "main");

    await addKeys(full);
    for (let round = 0; round < options.rounds; round++) {
      const whenEmpty = await withPaused((empty) => startAndAccept(empty, "empty"));
      note(
        "Rate when full, over rate when empty",
        (await startAndAccept(full, "full")) / whenEmpty,
      );
    }
  });
} finally {
  postgres?.stop();
}
console.log(table([...figures].map(([name, values]) => [name, spread(values)])));
