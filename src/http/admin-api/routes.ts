// Each command is a route: `sendonce account topup` is POST /admin/account/topup.
import { createReadStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { type ActionName, type InputOf, isRead, perform } from "../../admin/actions.ts";
import { type Admin, logged, type OfAccount } from "../../admin/admin.ts";
import { messagesAsCsv } from "../../admin/message-export.ts";
import { statementsAsCsv } from "../../billing/statements.ts";
import { backUp } from "../../operations/copies.ts";
import { type Deployment, examine } from "../../operations/doctor.ts";
import type { Metrics } from "../../operations/metrics.ts";
import { ApiError } from "../api-error.ts";
import { assertStorable } from "../validation.ts";
import { INPUT_SCHEMAS } from "./schemas.ts";
import { tokenOf } from "./sign-in.ts";

const MAX_IMPORT_BYTES = 8 * 1024 * 1024;

declare module "fastify" {
  interface FastifyRequest {
    /** Set before any of the admin API's handlers run. */
    admin: Admin;
  }
}

export async function adminApiRoutes(
  app: FastifyInstance,
  services: Deployment & { readonly metrics: Metrics; openCircuits(): readonly string[] },
) {
  const { db, metrics, openCircuits } = services;
  const channels = new Map(services.providers.map(({ name, type }) => [name, type.channels]));
  const providers = async () => channels;

  app.decorateRequest("admin");
  app.addHook("onRequest", async (request, reply) => {
    const token = await tokenOf(db, request);
    if (token.read_only && request.method === "POST")
      throw new ApiError(403, "forbidden", "This token is read-only.");
    request.admin = {
      db,
      name: token.name,
      via: `token ${token.id}`,
      isReadOnly: token.read_only === 1,
      providers,
      openCircuits,
    };
    reply.header("cache-control", "no-store");
  });
  // An action that takes nothing needs no body.
  app.addHook("preValidation", async (request) => {
    request.body ??= {};
  });

  for (const name of Object.keys(INPUT_SCHEMAS) as ActionName[]) {
    const schema = INPUT_SCHEMAS[name];
    app.route({
      method: isRead(name) ? "GET" : "POST",
      url: `/admin/${name.replace(" ", "/")}`,
      schema: isRead(name) ? { querystring: schema } : { body: schema },
      bodyLimit: name === "opt-out import" ? MAX_IMPORT_BYTES : undefined,
      async handler(request, reply) {
        const input = inputOf(request);
        if (input.format !== "csv")
          return perform(request.admin, name, input as InputOf<typeof name>);
        const [file, csv] =
          name === "message list"
            ? [
                "messages",
                Readable.from(messagesAsCsv(request.admin, input), { objectMode: false }),
              ]
            : ["statements", await statementFile(request.admin, request.query as OfAccount)];
        reply.header("content-disposition", `attachment; filename="${file}.csv"`);
        return reply.type("text/csv; charset=utf-8").send(csv);
      },
    });
  }

  app.get("/admin/doctor", () => examine(services));

  app.post("/admin/backup", async ({ admin }, reply) => {
    const folder = mkdtempSync(join(tmpdir(), "sendonce-backup-"));
    const removeFolder = () => rmSync(folder, { recursive: true, force: true });
    const { file } = await logged(admin, "backup", {}, () =>
      backUp(db, join(folder, "backup.db")),
    ).catch((error) => {
      removeFolder();
      throw error;
    });
    reply.type("application/vnd.sqlite3").header("content-length", statSync(file).size);
    return reply.send(createReadStream(file).on("close", removeFolder));
  });

  app.get("/metrics", async (_, reply) => {
    const { contentType, text } = await metrics.scrape();
    return reply.type(contentType).send(text);
  });
}

async function statementFile(admin: Admin, input: OfAccount): Promise<string> {
  const { account, statements } = await perform(admin, "account statement", input);
  return statementsAsCsv(account, statements);
}

function inputOf({ method, body, query }: FastifyRequest): Record<string, unknown> {
  const input = (method === "POST" ? body : query) as Record<string, unknown>;
  for (const [name, value] of Object.entries(input)) {
    for (const part of [value].flat()) if (typeof part === "string") assertStorable(name, part);
  }
  return input;
}
