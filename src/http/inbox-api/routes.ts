import type { FastifyInstance } from "fastify";
import { accountById } from "../../accounts/accounts.ts";
import type { Authenticator } from "../../accounts/authenticator.ts";
import { creditsOf } from "../../billing/credits.ts";
import type { Database } from "../../db/database.ts";
import type { Site } from "../../inbox/nudger.ts";
import type { Intake } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import type { Poster } from "../../webhooks/poster.ts";
import { authenticate, BEARER } from "../auth.ts";
import { acceptOnlyJson } from "../json-body.ts";
import { shedding } from "../keyed-answer.ts";
import { applyRouteTable } from "../route-table.ts";
import { apiKeyRoutes } from "./api-keys.ts";
import { endpointRoutes } from "./endpoints.ts";
import { erasureRoutes } from "./erasures.ts";
import { keyedRoutes } from "./keyed-routes.ts";
import { messageLookUps } from "./look-ups.ts";
import { phoneRoutes } from "./phones.ts";
import { pushRoutes } from "./push.ts";
import { retractAndResendRoutes } from "./retract-and-resend.ts";
import { INBOX_API_ROUTES } from "./table.ts";

const MAX_BODY_BYTES = 2 * 1024 * 1024;

interface Services {
  readonly db: Database;
  readonly authenticator: Authenticator;
  readonly intake: Intake;
  readonly guard: AddressGuard;
  readonly poster: Poster;
  readonly site: Site;
  readonly log: Logger;
}

export async function inboxApiRoutes(app: FastifyInstance, services: Services) {
  const { db, authenticator, intake, guard, poster, site, log } = services;
  // The contract has no error for a wrong content type, so a body is JSON whatever it is called.
  acceptOnlyJson(app, "*");
  applyRouteTable(app, INBOX_API_ROUTES);
  app.addHook("onRoute", (route) => {
    route.bodyLimit ??= MAX_BODY_BYTES;
  });

  app.register(async (busy) => {
    busy.addHook("onRequest", authenticate(authenticator, BEARER, { fromMemory: true }));
    busy.addHook("onRequest", shedding(intake));
    const addRoute = keyedRoutes(busy, intake, log);
    pushRoutes(addRoute, db, site);
    retractAndResendRoutes(addRoute, site);
  });
  app.register(async (others) => {
    others.addHook("onRequest", authenticate(authenticator, BEARER));
    erasureRoutes(keyedRoutes(others, intake, log), db);
    messageLookUps(others, db);
    phoneRoutes(others, db);
    apiKeyRoutes(others, db);
    endpointRoutes(others, db, guard, poster);

    others.get("/credits", async ({ caller }) => {
      const { balance, threshold } = creditsOf(await accountById(db, caller.accountId));
      return { balance, threshold, low_balance: balance < threshold };
    });
  });
}
