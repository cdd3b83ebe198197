import type { FastifyInstance } from "fastify";
import type { Static } from "typebox";
import type { Database } from "../../db/database.ts";
import { query } from "../../db/query.ts";
import type { Reader } from "../../db/reader.ts";
import { CODE_PLACEHOLDER } from "../../messages/content.ts";
import { newId } from "../../support/ids.ts";
import { type CodeTemplate, listTemplates } from "../../verify/templates.ts";
import { invalid, limitReached, notFound } from "../api-error.ts";
import { type ById, jsonObject, optionalText, pathId } from "../schemas.ts";
import { assertOneLine, assertStorable } from "../validation.ts";
import { oneOf } from "./fields.ts";

const MAX_TEMPLATES = 100;
const MAX_BODY_LENGTH = { sms: 480, email: 20_000 };

const TemplateBody = jsonObject({
  channel: optionalText(1, 16),
  name: optionalText(1, 128),
  subject: optionalText(1, 900),
  bodyType: optionalText(1, 16),
  body: optionalText(1, MAX_BODY_LENGTH.email),
});

interface Write extends ById {
  Body: Static<typeof TemplateBody>;
}

export function templateRoutes(app: FastifyInstance, db: Database): void {
  const withBody = { schema: { body: TemplateBody }, bodyLimit: 256 * 1024 };

  app.get("/twofa/templates", async ({ caller }) => ({
    templates: (await listTemplates(db, caller.accountId)).map(viewOf),
  }));

  app.get<ById>("/twofa/templates/:id", async ({ caller, params }) =>
    viewOf(await find(db, caller.accountId, params.id)),
  );

  app.post<Write>("/twofa/templates", withBody, async ({ caller: { accountId }, body }, reply) => {
    const fields = parseTemplate(body);
    const created = await db.transaction([accountId], async (tx) => {
      const existing = await listTemplates(tx, accountId);
      if (existing.length >= MAX_TEMPLATES) throw limitReached("templates", MAX_TEMPLATES);
      const template = { id: newId("tmpl", tx.nowMs), account_id: accountId, ...fields };
      tx.insert("verify_templates", template);
      return template;
    });
    return reply.code(201).send(viewOf(created));
  });

  app.patch<Write>("/twofa/templates/:id", withBody, ({ caller: { accountId }, params, body }) =>
    db.transaction([accountId], async (tx) => {
      const template = await find(tx, accountId, params.id);
      const changed = { ...template, ...parseTemplate({ ...viewOf(template), ...body }) };
      tx.update("verify_templates", changed);
      return viewOf(changed);
    }),
  );

  app.delete<ById>("/twofa/templates/:id", async ({ caller: { accountId }, params }, reply) => {
    const { id } = await find(db, accountId, params.id);
    await db.transaction([accountId], (tx) =>
      tx.all(query.deleteFrom("verify_templates").where("id", "=", id)),
    );
    return reply.code(204).send();
  });
}

async function find(reader: Reader, accountId: number, id: string): Promise<CodeTemplate> {
  const [template] = await reader.rowsBy("verify_templates", "id", [pathId(id)]);
  if (template?.account_id !== accountId)
    throw notFound("This account has no template with that id.");
  return template;
}

function parseTemplate(request: Write["Body"]): Omit<CodeTemplate, "id" | "account_id"> {
  const channel = oneOf("channel", request.channel ?? "", ["sms", "email"] as const);
  const { name } = request;
  if (!name) throw invalid("name", "is required");
  assertOneLine("name", name);
  const body = tidyPlaceholder(request.body ?? "");
  assertStorable("body", body);
  if (!body.includes(CODE_PLACEHOLDER)) throw invalid("body", `must contain ${CODE_PLACEHOLDER}`);
  if ([...body].length > MAX_BODY_LENGTH[channel]) {
    throw invalid("body", `must be at most ${MAX_BODY_LENGTH[channel]} characters on this channel`);
  }
  if (channel === "sms") return { channel, name, body, subject: null, body_type: "text" };

  if (!request.subject) throw invalid("subject", "is required for an email");
  assertOneLine("subject", request.subject);
  const body_type = oneOf("bodyType", request.bodyType ?? "text", ["text", "html"] as const);
  return { channel, name, body, subject: tidyPlaceholder(request.subject), body_type };
}

const tidyPlaceholder = (text: string) => text.replace(/\{\{\s*code\s*\}\}/gi, CODE_PLACEHOLDER);

function viewOf({ id, channel, name, subject, body_type, body }: CodeTemplate) {
  const bodyType = body_type.toUpperCase();
  return {
    id,
    templateId: id,
    channel: channel.toUpperCase(),
    name,
    subject,
    bodyType,
    body,
    status: "APPROVED",
  };
}
