import type { FastifyInstance } from "fastify";
import type { Authenticator } from "../../accounts/authenticator.ts";
import type { Database } from "../../db/database.ts";
import type { Intake } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import { ACCESS_KEY, assignPermissions, authenticate } from "../auth.ts";
import { keyedRoutes } from "./keyed-routes.ts";
import { messageRoutes } from "./messages.ts";
import { numberRoutes } from "./numbers.ts";
import { profileRoutes } from "./profiles.ts";
import { sendRoutes } from "./send.ts";
import { verificationLookUp, verifyRoutes } from "./verifications.ts";
import { templateRoutes } from "./verify-templates.ts";
import { webhookRoutes } from "./webhooks.ts";

const PERMISSIONS = {
  "POST /messaging/send": "messages.send",
  "POST /messaging/sends/:id/cancel": "messages.send",
  "GET /messaging/sends": "messages.read",
  "GET /messaging/sends/:id": "messages.read",
  "GET /messaging/messages": "messages.read",
  "POST /email/send": "email.send",
  "POST /twofa/verifications": "twofa.create",
  "POST /twofa/verifications/:id/check": "twofa.check",
  "GET /twofa/verifications/:id": "twofa.read",
  "GET /twofa/templates": "twofa_templates.read",
  "GET /twofa/templates/:id": "twofa_templates.read",
  "POST /twofa/templates": "twofa_templates.write",
  "PATCH /twofa/templates/:id": "twofa_templates.write",
  "DELETE /twofa/templates/:id": "twofa_templates.write",
  "GET /phone-numbers": "numbers.read",
  "GET /phone-numbers/:id": "numbers.read",
  "PATCH /phone-numbers/:id": "numbers.write",
  "GET /messaging-profiles": "messaging_profiles.read",
  "GET /messaging-profiles/:id": "messaging_profiles.read",
  "POST /messaging-profiles": "messaging_profiles.write",
  "PATCH /messaging-profiles/:id": "messaging_profiles.write",
  "DELETE /messaging-profiles/:id": "messaging_profiles.write",
  "GET /webhooks": "webhooks.read",
  "GET /webhooks/:id/deliveries": "webhooks.read",
  "POST /webhooks": "webhooks.write",
  "DELETE /webhooks/:id": "webhooks.write",
  "POST /webhooks/:id/replay": "webhooks.write",
  "POST /webhooks/:id/deliveries/:eventId/replay": "webhooks.write",
} as const;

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
  assignPermissions(app, PERMISSIONS);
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
