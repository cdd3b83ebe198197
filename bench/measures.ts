import { fromCsv, throughTheClient } from "./callers.ts";
import { BATCH, CHANNELS, PUSH, SMS, SMS_BATCH } from "./channels.ts";
import { claiming } from "./claiming.ts";
import { withGateway } from "./gateway.ts";
import { listing } from "./listing.ts";
import { withPeer } from "./peers/launch.ts";
import {
  accepting,
  ceiling,
  endToEnd,
  oneAtATime,
  replaying,
  throughToWebhook,
} from "./scenarios.ts";

const ACCEPTING = ["accepting", accepting];
const END_TO_END = ["end to end", endToEnd];
const ONE_AT_A_TIME = ["one at a time", oneAtATime];
const REPLAYING = ["replaying", replaying];
const IN_BATCHES = ["accepting in batches", accepting, { traffic: SMS_BATCH, connections: 8 }];

const OTHERS = [
  ["through the client", throughTheClient],
  ["a CSV file of 10,000", fromCsv, { rows: 10_000 }],
  ["a CSV file of 1,000,000", fromCsv, { rows: 1_000_000 }],
  ["pushing", accepting, { traffic: PUSH }],
  ["pushing in batches", accepting, { traffic: BATCH, connections: 8 }],
  ["through to a webhook", throughToWebhook],
  ...Object.entries(CHANNELS).map(([name, traffic]) => [name, endToEnd, { traffic }]),
  ["claiming from 1,000", claiming, { depth: 1000 }],
  ["claiming from 1,000,000", claiming, { depth: 1_000_000 }],
  ["listing from 1,000", listing, { traffic: PUSH, depth: 1000 }],
  ["listing from 1,000,000", listing, { traffic: PUSH, depth: 1_000_000 }],
];

/** In the order of one round, so that what is compared runs back to back. */
export function measuresFor({ interfaces, ...options }, postgresUrl) {
  const on = (label, common) => (name, scenario, settings) => ({
    name: `${label}: ${name}`,
    run: () => scenario({ ...options, traffic: SMS, ...common, ...settings }),
  });
  const sqlite = on("SQLite", { withServer: withGateway });
  const postgres = on("PostgreSQL", { withServer: withGateway, postgresUrl });
  // Each has the number of open calls that it was fastest with.
  const bullMq = on("BullMQ", { withServer: withPeer("bullmq", 256) });
  const graphile = on("graphile-worker", {
    withServer: withPeer("graphile-worker", 64),
    postgresUrl,
  });
  const pgBoss = on("pg-boss", { withServer: withPeer("pg-boss", 256), postgresUrl });
  const each = (kinds, stacks) => kinds.flatMap((kind) => stacks.map((stack) => stack(...kind)));

  if (interfaces) {
    return [
      ...each(OTHERS, [sqlite]),
      ...(postgresUrl ? each([REPLAYING, IN_BATCHES, ...OTHERS], [postgres]) : []),
    ];
  }
  const onPostgres = [
    ...each([ACCEPTING, END_TO_END], [postgres, graphile, pgBoss]),
    postgres("end to end on three nodes", endToEnd, { nodes: 3 }),
    ...each([ONE_AT_A_TIME], [postgres, graphile]),
  ];
  return [
    on("Fastify")("doing nothing", ceiling),
    ...each([REPLAYING, IN_BATCHES], [sqlite]),
    ...each([ACCEPTING, END_TO_END, ONE_AT_A_TIME], [sqlite, bullMq]),
    ...(postgresUrl ? onPostgres : []),
  ];
}

/** Ours, what it is held against, the figure that is compared, and the ratio that is aimed at. */
export const TARGETS = [
  ["SQLite: end to end", "BullMQ: end to end", "perSecond", "2 or more"],
  ["SQLite: accepting", "BullMQ: accepting", "perSecond", "1.5 or more"],
  ["SQLite: accepting", "BullMQ: accepting", "p99Ms", "1 or less"],
  ["SQLite: replaying", "Fastify: doing nothing", "perSecond", "0.8 or more"],
  ["SQLite: accepting in batches", "BullMQ: accepting", "perSecond", "4 or more"],
  ...["answerMs", "providerMs"].flatMap((figure) => [
    ["SQLite: one at a time", "BullMQ: one at a time", figure, "1 or less"],
    ["PostgreSQL: one at a time", "graphile-worker: one at a time", figure, "1 or less"],
  ]),
  ...["accepting", "end to end"].flatMap((name) =>
    ["graphile-worker", "pg-boss"].map((peer) => [
      `PostgreSQL: ${name}`,
      `${peer}: ${name}`,
      "perSecond",
      "3 or more",
    ]),
  ),
];
