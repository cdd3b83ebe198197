import type { FastifyInstance } from "fastify";
import type { Authenticator } from "../../accounts/credentials.ts";
import type { Database } from "../../db/database.ts";
import type { Intake } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import { ACCESS_KEY, authenticate } from "../auth.ts";
import { keyedRoutes } from "./keyed-routes.ts";
import { messageRoutes } from "./messages.ts";
import { numberRoutes } from "./numbers.ts";
import { profileRoutes } from "./profiles.ts";
import { sendRoutes } from "./send.ts";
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
  app.register(async (keyed) => {
    keyed.addHook("onRequest", authenticate(authenticator, ACCESS_KEY, { fromMemory: true }));
    const addRoute = keyedRoutes(keyed, intake, log);
    sendRoutes(addRoute, db);
    verifyRoutes(addRoute, db);
  });
  app.register(async (others) => {
    others.addHook("onRequest", authenticate(authenticator, ACCESS_KEY));
    messageRoutes(others, db);
    verificationLookUp(others, db);
    templateRoutes(others, db);
    numberRoutes(others, db);
    profileRoutes(others, db, guard);
    webhookRoutes(others, db, guard);
  });
}
