import type { FastifyInstance } from "fastify";
import { Authenticator } from "../../accounts/credentials.ts";
import type { Database } from "../../db/database.ts";
import type { Intake } from "../../messages/intake.ts";
import type { Logger } from "../../support/log.ts";
import { authenticate } from "./auth.ts";
import { lookUpRoutes } from "./look-ups.ts";
import { sendRoute } from "./send.ts";

interface Services {
  readonly db: Database;
  readonly intake: Intake;
  readonly log: Logger;
}

export async function sendApiRoutes(app: FastifyInstance, { db, intake, log }: Services) {
  app.decorateRequest("caller");
  const authenticator = new Authenticator(db);
  app.register(async (writes) => {
    writes.addHook("onRequest", authenticate(authenticator, { fromMemory: true }));
    sendRoute(writes, intake, log);
  });
  app.register(async (reads) => {
    reads.addHook("onRequest", authenticate(authenticator));
    lookUpRoutes(reads, db);
  });
}
