import type { FastifyInstance } from "fastify";
import type { Authenticator } from "../../accounts/authenticator.ts";
import type { Database } from "../../db/database.ts";
import type { Intake } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import { ACCESS_KEY, authenticate } from "../auth.ts";
import { shedding } from "../keyed-answer.ts";
import { applyRouteTable } from "../route-table.ts";
import { batchRoute } from "./batch.ts";
import { batchPreviewRoute } from "./batch-preview.ts";
import { keyedRoutes } from "./keyed-routes.ts";
import { messageRoutes } from "./messages.ts";
import { numberRoutes } from "./numbers.ts";
import { profileRoutes } from "./profiles.ts";
import { sendRoutes } from "./send.ts";
import { SEND_API_ROUTES } from "./table.ts";
import { verificationLookUp, verifyRoutes } from "./verifications.ts";
import { templateRoutes } from "./verify-templates.ts";
import { webhookRoutes } from "./webhooks.ts";

interface Services {
  readonly db: Database;
  readonly authenticator: Authenticator;
  readonly intake: Intake;
  readonly guard: AddressGuard;
  readonly log: Logger;
}

export async function sendApiRoutes(
  app: FastifyInstance,
  { db, authenticator, intake, guard, log }: Services,
) {
  applyRouteTable(app, SEND_API_ROUTES);
  app.register(async (keyed) => {
    keyed.addHook("onRequest", authenticate(authenticator, ACCESS_KEY, { fromMemory: true }));
    keyed.addHook("onRequest", shedding(intake));
    const addRoute = keyedRoutes(keyed, intake, log);
    sendRoutes(addRoute, db);
    batchRoute(addRoute, db);
    verifyRoutes(addRoute, db);
  });
  app.register(async (others) => {
    others.addHook("onRequest", authenticate(authenticator, ACCESS_KEY));
    batchPreviewRoute(others, db);
    messageRoutes(others, db);
    verificationLookUp(others, db);
    templateRoutes(others, db);
    numberRoutes(others, db);
    profileRoutes(others, db, guard);
    webhookRoutes(others, db, guard);
  });
}
