import type { FastifyInstance } from "fastify";
import type { Database } from "../../db/database.ts";
import { recordReceipt } from "../../dispatch/reports.ts";
import { receive } from "../../inbound/receive.ts";
import type { ConfiguredProvider } from "../../providers/provider.ts";
import { indexBy } from "../../support/collections.ts";
import type { Logger } from "../../support/log.ts";
import { ApiError, notFound } from "../api-error.ts";

/** Meta batches its callbacks, up to this size. */
const MAX_CALLBACK_BYTES = 3 * 1024 * 1024;

interface Services {
  readonly db: Database;
  readonly providers: readonly ConfiguredProvider[];
  readonly log: Logger;
}

interface Callback {
  Params: { provider: string };
  Body: Buffer | undefined;
}

const searchOf = (url: string) => url.replace(/^[^?]*/, "");
const noSuchProvider = () => notFound("No provider of that name sends callbacks here.");

export async function callbackRoutes(app: FastifyInstance, { db, providers, log }: Services) {
  const byName = indexBy(providers, ({ name }) => name);

  // Signatures cover the bytes as they were sent.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, bytes, done) => done(null, bytes));

  app.get<Callback>("/callbacks/:provider", ({ params, url }, reply) => {
    const provider = byName.get(params.provider)?.provider;
    if (!provider?.readHandshake) throw noSuchProvider();
    const echo = provider.readHandshake(new URLSearchParams(searchOf(url)));
    if (echo === undefined) throw new ApiError(403, "forbidden", "The token does not match.");
    reply.type("text/plain").header("x-content-type-options", "nosniff").send(echo);
  });

  // The 200 leaves only after everything in the callback is committed. All of it is safe to repeat.
  app.post<Callback>(
    "/callbacks/:provider",
    { bodyLimit: MAX_CALLBACK_BYTES },
    async ({ params: { provider }, url, headers, body = Buffer.alloc(0) }, reply) => {
      const reading = byName
        .get(provider)
        ?.provider.readCallback?.({ search: searchOf(url), headers, body });
      if (!reading) throw noSuchProvider();
      if (reading.kind === "malformed") throw new ApiError(400, "validation_error", reading.reason);
      if (reading.kind === "forged") {
        log.warn({ provider }, "callback has a wrong signature; check --public-url and the secret");
        throw new ApiError(403, "forbidden", "The signature does not match.");
      }
      const { receipts = [], inbound = [], answer } = reading;
      const settled = await Promise.all(
        receipts.map((receipt) => recordReceipt(db, provider, receipt)),
      );
      // Another deployment may share the provider's account. A refusal would only bring it back.
      if (settled.includes("no_such_attempt"))
        log.warn({ provider }, "receipt names no attempt of ours");

      // In order, as a STOP and a START may come together.
      const placed = [];
      for (const item of inbound) placed.push(await receive(db, provider, item));
      if (placed.includes(false)) {
        log.error({ provider }, "a reply came for an address that is no account's sender");
        throw notFound("No account sends from the address that this was written to.");
      }
      return answer ? reply.type(answer.contentType).send(answer.body) : reply.send();
    },
  );
}
