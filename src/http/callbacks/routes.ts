import type { FastifyInstance } from "fastify";
import type { Database } from "../../db/database.ts";
import { recordReceipt } from "../../dispatch/receipts.ts";
import type { ConfiguredProvider } from "../../providers/provider.ts";
import { indexBy } from "../../support/collections.ts";
import type { Logger } from "../../support/log.ts";
import { ApiError, notFound } from "../api-error.ts";

interface Services {
  readonly db: Database;
  readonly providers: readonly ConfiguredProvider[];
  readonly log: Logger;
}

export async function callbackRoutes(app: FastifyInstance, { db, providers, log }: Services) {
  const byName = indexBy(providers, ({ name }) => name);

  // Signatures cover the bytes as they were sent.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, bytes, done) => done(null, bytes));

  app.post<{ Params: { provider: string }; Body: Buffer | undefined }>(
    "/callbacks/:provider",
    async ({ params: { provider }, url, headers, body = Buffer.alloc(0) }, reply) => {
      const search = url.replace(/^[^?]*/, "");
      const reading = byName.get(provider)?.provider.readCallback?.({ search, headers, body });
      if (!reading) throw notFound("No provider of that name sends callbacks here.");
      if (reading.kind === "malformed") throw new ApiError(400, "validation_error", reading.reason);
      if (reading.kind === "forged") {
        log.warn({ provider }, "callback has a wrong signature; check --public-url and the secret");
        throw new ApiError(403, "forbidden", "The signature does not match.");
      }
      await Promise.all((reading.receipts ?? []).map((r) => recordReceipt(db, provider, r)));
      return reply.send();
    },
  );
}
