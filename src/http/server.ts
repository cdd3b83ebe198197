import { randomBytes } from "node:crypto";
import Fastify, { type FastifyInstance } from "fastify";
import { Authenticator } from "../accounts/authenticator.ts";
import type { Database } from "../db/database.ts";
import type { Site } from "../inbox/nudger.ts";
import type { Intake } from "../messages/intake.ts";
import { deploymentIdOf } from "../operations/doctor.ts";
import type { Metrics } from "../operations/metrics.ts";
import type { ConfiguredProvider } from "../providers/provider.ts";
import type { Logger } from "../support/log.ts";
import type { AddressGuard } from "../webhooks/address-guard.ts";
import type { Poster } from "../webhooks/poster.ts";
import { adminApiRoutes } from "./admin-api/routes.ts";
import { sessionRoutes } from "./admin-api/sign-in.ts";
import { ApiError, notFound } from "./api-error.ts";
import { limitBodies } from "./body-limits.ts";
import { callbackRoutes } from "./callbacks/routes.ts";
import { limitConnections } from "./connection-limits.ts";
import { dashboardRoutes } from "./dashboard.ts";
import { answerUnreadable, errorHandler, sendApiError } from "./error-handler.ts";
import { inboxApiError } from "./inbox-api/errors.ts";
import { inboxApiRoutes } from "./inbox-api/routes.ts";
import { inboxPageError, inboxPageRoutes } from "./inbox-pages/routes.ts";
import { acceptOnlyJson } from "./json-body.ts";
import { referenceRoutes } from "./reference/routes.ts";
import { sendApiRoutes } from "./send-api/routes.ts";
import { signUpRoute } from "./sign-up.ts";
import { validatorOf } from "./validation.ts";

/** Holds the largest valid send even with every character escaped. */
const MAX_BODY_BYTES = 128 * 1024;
/** All that the headers' own limit lets through, so that each route judges its own values. */
const MAX_PATH_VALUE_LENGTH = 16 * 1024;
const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;

const INBOX_API_PREFIX = "/api/v1";
const INBOX_PAGES_PREFIX = "/inbox";

export interface Services {
  readonly db: Database;
  readonly intake: Intake;
  readonly guard: AddressGuard;
  readonly poster: Poster;
  readonly site: Site;
  readonly publicUrl: string | undefined;
  readonly metrics: Metrics;
  readonly signUpsPerDay: number;
  readonly maxConnections: number;
  readonly providers: readonly ConfiguredProvider[];
  readonly log: Logger;
  /** Filled with each route's method and pattern. */
  readonly routes: string[];
  isStopping(): boolean;
  openCircuits(): readonly string[];
}

export function createServer(services: Services): FastifyInstance {
  // By the URL, since one that is malformed or unknown reaches no route.
  const handleError = errorHandler(services.log, (error, reply) => {
    const { url } = reply.request;
    if (url.startsWith(INBOX_API_PREFIX)) inboxApiError(error, reply);
    else if (url.startsWith(INBOX_PAGES_PREFIX)) inboxPageError(error, reply);
    else sendApiError(error, reply);
  });
  const requestIdPrefix = `req_${randomBytes(10).toString("hex")}`;
  let requests = 0;
  const newRequestId = () => requestIdPrefix + (requests++).toString(36);
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    http: { headersTimeout: HEADERS_TIMEOUT_MS, connectionsCheckingInterval: 1000 },
    genReqId: newRequestId,
    clientErrorHandler: (error, socket) => answerUnreadable(error, socket, newRequestId()),
    frameworkErrors: handleError,
    routerOptions: { maxParamLength: MAX_PATH_VALUE_LENGTH },
    // A request that has arrived is served. Its answer closes the connection.
    return503OnClosing: false,
  });
  limitConnections(app, services.maxConnections);
  limitBodies(app);
  acceptOnlyJson(app);
  app.setValidatorCompiler(({ schema }) => validatorOf(schema));
  app.setErrorHandler(handleError);
  app.setNotFoundHandler(() => {
    throw notFound("There is no such route. To send, use POST /messaging/send.");
  });
  app.addHook("onRequest", (request, reply, done) => {
    reply.header("x-request-id", request.id);
    done();
  });

  app.addHook("onResponse", ({ method, routeOptions }, reply, done) => {
    const { requests, replays } = services.metrics;
    requests.observe(
      { method, route: routeOptions.url ?? "none", status: reply.statusCode },
      reply.elapsedTime / 1000,
    );
    if (reply.raw.hasHeader("idempotency-replayed")) replays.inc();
    done();
  });
  app.addHook("onRoute", ({ method, url }) => void services.routes.push(`${method} ${url}`));
  referenceRoutes(app);

  const deployment = deploymentIdOf(services.db);
  app.get("/healthz", () => ({ ok: true, deployment }));
  app.get("/readyz", async () => {
    if (services.isStopping()) throw new ApiError(503, "stopping", "This node is shutting down.");
    await services.db.transaction([], () => {});
    return { ok: true };
  });
  app.decorateRequest("caller");
  const authenticator = new Authenticator(services.db);
  app.register(sendApiRoutes, { ...services, authenticator });
  app.register(inboxApiRoutes, { ...services, authenticator, prefix: INBOX_API_PREFIX });
  app.register(inboxPageRoutes, { ...services, prefix: INBOX_PAGES_PREFIX });
  signUpRoute(app, services.db, services.signUpsPerDay);
  app.register(adminApiRoutes, services);
  app.register(sessionRoutes, services);
  dashboardRoutes(app);
  app.register(callbackRoutes, services);
  return app;
}
