import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import type { Database } from "../../db/database.ts";
import { findAnswer } from "../../idempotency/keys.ts";
import { findMessage, listMessages } from "../../messages/history.ts";
import { notFound } from "../api-error.ts";
import { HistoryQuery, parseFilter, parsePaging } from "./history-query.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";
import { viewOf } from "./views.ts";

const KeyQuery = Type.Object({ idempotencyKey: Type.String({ description: "given only once" }) });

export function lookUpRoutes(app: FastifyInstance, db: Database): void {
  async function show(accountId: number, id: string) {
    const message = /^msg_\w+$/.test(id) && (await findMessage(db, accountId, id));
    if (!message) throw notFound("This account has no message with that id.");
    return viewOf(message);
  }

  app.get<{ Params: { messageId: string } }>("/messaging/sends/:messageId", ({ caller, params }) =>
    show(caller.accountId, params.messageId),
  );

  app.get<{ Querystring: Static<typeof KeyQuery> }>(
    "/messaging/sends",
    { schema: { querystring: KeyQuery } },
    async ({ caller: { accountId }, query }) => {
      // Keys hold no spaces, so a space was an unescaped `+`.
      const key = query.idempotencyKey.replaceAll(" ", "+");
      const formatError = keyFormatError(key);
      if (formatError) throw formatError;

      const answer = await findAnswer(db, SEND_API_KEYS, accountId, key);
      if (answer?.messageId) return show(accountId, answer.messageId);
      if (!answer) {
        throw notFound(
          "Nothing is stored under this key. Its request may still be on the way, so retry only with the same key.",
        );
      }
      const refusal = { status: answer.status, code: JSON.parse(answer.body).code };
      throw notFound(
        `The send under this key was refused with ${refusal.code}. Nothing was sent.`,
        {
          fields: { refusal },
        },
      );
    },
  );

  app.get<{ Querystring: Static<typeof HistoryQuery> }>(
    "/messaging/messages",
    { schema: { querystring: HistoryQuery } },
    async ({ caller, query }) => {
      const paging = parsePaging(query);
      const filter = parseFilter(query);
      if (!filter) return { messages: [], total: 0, ...paging };
      const { messages, total } = await listMessages(db, caller.accountId, filter, paging);
      return { messages: messages.map(viewOf), total, ...paging };
    },
  );
}
