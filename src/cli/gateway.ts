import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Credential } from "../accounts/credentials.ts";
import { createSandboxAccount } from "../accounts/sandbox-account.ts";
import { addFirstToken } from "../admin/tokens.ts";
import { type Database, openDatabase } from "../db/database.ts";
import { loadMarks, setMark } from "../db/gap.ts";
import { query } from "../db/query.ts";
import { Dispatcher } from "../dispatch/dispatcher.ts";
import { createServer } from "../http/server.ts";
import { loadVetoes } from "../inbox/vetoes.ts";
import { Watcher } from "../inbox/watcher.ts";
import { Activity } from "../insight/activity.ts";
import { Intake } from "../messages/intake.ts";
import { senderFaults } from "../operations/doctor.ts";
import { Housekeeper } from "../operations/housekeeper.ts";
import { Metrics } from "../operations/metrics.ts";
import type { ConfiguredProvider } from "../providers/provider.ts";
import type { Clock } from "../support/clock.ts";
import { InputError } from "../support/input-error.ts";
import type { Logger } from "../support/log.ts";
import { Courier } from "../webhooks/courier.ts";
import { Poster } from "../webhooks/poster.ts";
import type { Config } from "./config.ts";

const READ_TIMEOUT_MS = 15_000;
/** How long a stopping node waits for callers that are slow to finish their requests. */
const CLOSE_TIMEOUT_MS = 5000;

export interface GatewayOptions {
  readonly database: string;
  readonly config: Config;
  readonly host: string;
  readonly port: number;
  /** With no trailing slash. */
  readonly publicUrl?: string;
  readonly log: Logger;
  readonly clock?: Clock;
}

export interface Gateway {
  readonly url: string;
  /** Like `POST /messaging/send`. */
  readonly routes: readonly string[];
  /** Present when this start found the database empty. */
  readonly sandboxCredential: Credential | undefined;
  /** Present when no node has served the database before. */
  readonly firstToken: string | undefined;
  /** Resolves when all that can be sent now has been sent and recorded. */
  drain(): Promise<void>;
  stop(): Promise<void>;
}

/** Puts one node together and starts it. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { config, log, clock, publicUrl } = options;
  const { accept, retentionDays, signUpsPerDay } = config.settings();
  const guard = config.addressGuard();
  const providers = config.createProviders(options.publicUrl);
  const db = await openDatabase(options.database, {
    create: true,
    clock,
    readTimeoutMs: READ_TIMEOUT_MS,
  });

  const site = { url: options.publicUrl ?? "" };
  const poster = new Poster(guard);
  const dispatcher = new Dispatcher(db, providers, loadVetoes, log);
  const watcher = new Watcher(db, site, log);
  const courier = new Courier(db, poster, log);
  const intake = new Intake(db, accept);
  const housekeeper = new Housekeeper(db, retentionDays, log);
  const metrics = new Metrics(db, dispatcher);
  const activity = new Activity(db, dispatcher, log);
  const routes: string[] = [];
  let stopping: Promise<void> | undefined;
  const server = createServer({
    db,
    intake,
    guard,
    poster,
    site,
    publicUrl,
    metrics,
    signUpsPerDay,
    maxConnections: accept.maxConnections,
    routes,
    providers,
    log,
    isStopping: () => !!stopping,
    openCircuits: () => dispatcher.circuits().flatMap(({ name, isOpen }) => (isOpen ? name : [])),
  });

  // The server outlives the open calls, as their receipts may arrive before their answers.
  async function shutDown(): Promise<void> {
    await Promise.all([dispatcher.stop(), watcher.stop(), courier.stop(), housekeeper.stop()]);
    await closeServer(server);
    await activity.stop();
    await Promise.all([
      db.close(),
      poster.close(),
      ...providers.map(({ provider }) => provider.close?.()),
    ]);
  }

  try {
    await checkProviders(db, providers, log);
    if (!options.publicUrl && config.providers.size > 0) {
      log.warn("inbox links will name the address that this node listens on: set --public-url");
    }
    // Before the sandbox account is made, as its secret can be shown only by a start that works.
    const url = await listen(server, options);
    site.url ||= url;
    const firstToken = await recordStart(db, site.url);
    const sandboxCredential = await createSandboxAccount(db);
    dispatcher.start();
    watcher.start();
    courier.start();
    housekeeper.start();
    activity.start();
    return {
      url,
      routes,
      sandboxCredential,
      firstToken,
      async drain() {
        for (const part of [dispatcher, watcher, dispatcher, housekeeper, courier, activity])
          await part.drain();
      },
      stop: () => (stopping ??= shutDown()),
    };
  } catch (error) {
    await shutDown();
    throw error;
  }
}

/** Gives an admin token to the first node ever to serve a database that has none. */
async function recordStart(db: Database, siteUrl: string): Promise<string | undefined> {
  if ((await loadMarks(db)).site_url === siteUrl) return undefined;
  return db.transaction([], async (tx) => {
    await tx.lockShared();
    const [marks, token] = await Promise.all([
      loadMarks(tx),
      tx.first(query.selectFrom("admin_tokens").select("id").limit(1)),
    ]);
    // Commands have no address of their own, and one that recovers from a restore makes nudges.
    setMark(tx, "site_url", siteUrl);
    return (marks.site_url ?? token) ? undefined : addFirstToken(tx);
  });
}

async function checkProviders(db: Database, providers: readonly ConfiguredProvider[], log: Logger) {
  const [fault] = await senderFaults(db, providers);
  if (fault) throw new InputError(fault);
  for (const { name, type, provider } of providers) {
    if (type.callbacksNeed && !provider.readCallback) {
      log.warn(
        { provider: name },
        `no receipts or replies, not even STOP: they need ${type.callbacksNeed}`,
      );
    }
  }
}

async function listen(server: FastifyInstance, { host, port }: GatewayOptions): Promise<string> {
  await server.ready();
  await server.listen({ host, port }).catch((error: Error) => {
    throw new InputError(`--host ${host} --port ${port}: cannot listen there (${error.message}).`);
  });
  const { address, port: boundPort } = server.server.address() as AddressInfo;
  const reachable = ["0.0.0.0", "::"].includes(address) ? "127.0.0.1" : address;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${boundPort}`;
}

async function closeServer(server: FastifyInstance): Promise<void> {
  // A connection that was busy when closing began would otherwise be kept alive afterwards.
  const sweep = setInterval(() => server.server.closeIdleConnections(), 50);
  const cutOff = setTimeout(() => server.server.closeAllConnections(), CLOSE_TIMEOUT_MS);
  await server.close();
  clearInterval(sweep);
  clearTimeout(cutOff);
}
