// How long each page's data takes with many messages stored, and what an open dashboard costs sending.
import assert from "node:assert";
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { SendClient } from "../client/src/index.ts";
import { table } from "../src/cli/command.ts";
import { providePostgres } from "../test/support/postgres-server.ts";
import { SMS } from "./channels.ts";
import { withGateway } from "./gateway.ts";
import { load } from "./load.ts";
import { startSink } from "./sink.ts";
import { median } from "./timing.ts";

const {
  messages: count,
  rounds,
  only,
} = new Command("npm run bench:dashboard --")
  .option("--messages <n>", "stored, and sent, first", Number, 1_000_000)
  .option("--rounds <n>", "of sending with the dashboard shut, then open", Number, 5)
  .option("--only <engine>", "SQLite or PostgreSQL", "")
  .parse()
  .opts();

const BATCH_SIZE = 1000;
/** A webhook is added before the last of these. It also hears of all that are still queued then. */
const WITH_WEBHOOK = 20_000;
const READS = 9;
const OVERVIEW = ["overview", "provider/health", "account/list", "attention"];
/** What an open overview asks for, and how often. */
const POLL_MS = 5000;

const numberOf = (n) => `+1${2e9 + ((n * 982_451_653) % 8e9)}`;

async function fill({ url, credential, provider }, receiver) {
  const client = new SendClient({ url, ...credential });
  const send = (make) =>
    client.sendBatch({ messages: Array.from({ length: BATCH_SIZE }, (_, n) => make(n)) });
  const ids = [];
  let webhook = null;
  for (let start = 0; start < count; start += BATCH_SIZE) {
    if (count - start <= WITH_WEBHOOK)
      webhook ??= await client.createWebhook({ url: receiver.url, events: ["message.sent"] });
    const { results } = await send((n) => ({
      from: SMS.from,
      to: numberOf(start + n),
      body: `Your order ${start + n} has shipped.`,
      tags: start + n === 0 ? ["rare"] : n % 10 ? [] : ["common"],
      idempotencyKey: `stored-${start + n}`,
    }));
    ids.push(results[0].receipt.messageId);
  }
  await send((n) => ({ from: "+15551234567", to: "+15005550108", body: `In doubt ${n}` }));
  while (provider.received < count || receiver.received < Math.min(count, WITH_WEBHOOK))
    await sleep(500);
  return { ids, webhook };
}

async function measure(gateway) {
  const receiver = await startSink();
  const { ids, webhook } = await fill(gateway, receiver);
  const { token } = await gateway.command("token", "create", "bench");
  async function get(path) {
    const { status, body, text } = await gateway.client.get(`/admin/${path}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    assert.equal(status, 200, text);
    return body;
  }
  const page = (...paths) => Promise.all(paths.map(get));
  const search = (q) => get(`message/list?${new URLSearchParams(q)}`);
  async function searchAll(q) {
    let found = await search(q);
    while (found.messages.length === 0) found = await search({ ...q, before: found.next });
  }

  const PAGES = {
    Overview: () => page(...OVERVIEW),
    Messages: () => search({}),
    "Messages, by key": () => searchAll({ q: `stored-${randomInt(count)}` }),
    "Messages, by a common tag": () => searchAll({ q: "common" }),
    "Messages, by a rare tag": () => searchAll({ q: "rare" }),
    "Messages, by recipient: one step": () => search({ q: numberOf(0) }),
    "Messages, by a status that none has: one step": () => search({ status: "read" }),
    "One message": () => get(`message/show?id=${ids[randomInt(ids.length)]}`),
    Unknowns: () => page("unknown/list?limit=200", "provider/list"),
    "Callers' mistakes": () => get("mistakes"),
    Sandbox: () => get("sandbox/list?account=bench"),
    "One account": () => page("account/show?account=bench", "account/statement?account=bench"),
    "Opt-outs": () => get("opt-out/list?account=bench&limit=100"),
    "One webhook": () => page("webhook/list", `webhook/deliveries?id=${webhook.id}`),
    "Every step back to the oldest recipient": () => searchAll({ q: numberOf(0) }),
  };
  const rows = [];
  for (const [name, read] of Object.entries(PAGES)) {
    const timesMs = [];
    while (timesMs.length < READS) {
      const startMs = performance.now();
      await read();
      timesMs.push(performance.now() - startMs);
    }
    rows.push([`${name}, ms`, timesMs]);
  }

  await gateway.client.request("DELETE", `/webhooks/${webhook.id}`);
  receiver.stop();
  const rates = { shut: [], open: [] };
  for (let round = 0; round < rounds; round++) {
    for (const state of round % 2 ? ["open", "shut"] : ["shut", "open"]) {
      const polling = state === "open" && setInterval(PAGES.Overview, POLL_MS);
      const [{ perSecond }] = await Promise.all([
        load(gateway, { traffic: SMS, seconds: 6, connections: 128 }),
        polling && PAGES.Overview(),
      ]);
      clearInterval(polling);
      rates[state].push(perSecond);
      while ((await get("overview")).queue.depth > 0) await sleep(200);
    }
  }
  for (const [state, values] of Object.entries(rates))
    rows.push([`Sends a second, overview ${state}`, values]);
  return { rows, rehearsed: BATCH_SIZE };
}

const postgres = await providePostgres();
try {
  for (const [engine, postgresUrl] of [
    ["SQLite"],
    ...(postgres ? [["PostgreSQL", postgres.url]] : []),
  ]) {
    if (!engine.toLowerCase().includes(only.toLowerCase())) continue;
    const { rows } = await withGateway({ postgresUrl, traffic: SMS }, measure);
    const cells = rows.map(([name, values]) => [
      name,
      ...[median(values), Math.min(...values), Math.max(...values)].map((value) =>
        value.toFixed(0),
      ),
    ]);
    console.log(
      `\n${table([[`${engine}, ${count} messages`, "Median", "Least", "Most"], ...cells])}`,
    );
  }
} finally {
  postgres?.stop();
}
