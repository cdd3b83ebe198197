import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import type { Database } from "../../db/database.ts";
import { findAnswer } from "../../idempotency/keys.ts";
import { haltMessages } from "../../messages/halt.ts";
import { listMessages } from "../../messages/history.ts";
import type { Message } from "../../messages/message.ts";
import { TrackedMessage } from "../../messages/tracked.ts";
import { indexBy } from "../../support/collections.ts";
import { ApiError, held, notFound } from "../api-error.ts";
import { type ById, pathId } from "../schemas.ts";
import { parsePaging } from "./fields.ts";
import { HistoryQuery, parseFilter } from "./history-query.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";
import { viewOf } from "./views.ts";

const KeyQuery = Type.Object({ idempotencyKey: Type.String({ description: "given only once" }) });

const noSuchMessage = () => notFound("This account has no message with that id.");

export function messageRoutes(app: FastifyInstance, db: Database): void {
  async function show(accountId: number, id: string) {
    const [message] = await db.rowsBy("messages", "id", [id]);
    if (message?.account_id !== accountId) throw noSuchMessage();
    return (await views([message]))[0];
  }

  // Only an email shows its recipients one by one, so only an email needs its attempts.
  async function views(messages: readonly Message[]) {
    const emails = messages.filter((message) => message.type === "email");
    const tracked = indexBy(await TrackedMessage.complete(db, emails), ({ message }) => message);
    return messages.map((message) => viewOf(tracked.get(message) ?? new TrackedMessage(message)));
  }

  app.get<ById>("/messaging/sends/:id", ({ caller, params }) =>
    show(caller.accountId, pathId(params.id)),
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
      const { code, verificationId, results } = JSON.parse(answer.body);
      if (results) throw notFound("This key belongs to a batch. Post it again for its results.");
      if (verificationId)
        throw notFound("This key belongs to a verification.", { fields: { verificationId } });
      throw notFound(`The send under this key was refused with ${code}. Nothing was sent.`, {
        fields: { refusal: { status: answer.status, code } },
      });
    },
  );

  app.get<{ Querystring: Static<typeof HistoryQuery> }>(
    "/messaging/messages",
    { schema: { querystring: HistoryQuery } },
    async ({ caller, query }) => {
      const paging = parsePaging(query);
      const { messages, total } = await listMessages(
        db,
        caller.accountId,
        parseFilter(query),
        paging,
      );
      return { messages: await views(messages), total, ...paging };
    },
  );

  app.post<ById>("/messaging/sends/:id/cancel", async ({ caller: { accountId }, params }) => {
    const tracked = await db.submit(haltMessages, {
      accountId,
      messageId: pathId(params.id),
      kind: "cancelled",
    });
    if (!tracked) throw noSuchMessage();
    if (tracked === "held") throw held();
    const view = viewOf(tracked);
    // Cancelling an operator's resend leaves the message as unknown as it was.
    const stoppedResend = view.status === "UNKNOWN" && tracked.rulings.at(-1)?.kind === "cancelled";
    if (stoppedResend || tracked.having("cancelled").length > 0) return view;
    const message = `The message is ${view.status}, so it is too late to cancel it. Nothing of it is queued.`;
    throw new ApiError(409, "not_cancellable", message, {
      fields: { messageId: view.messageId, status: view.status },
    });
  });
}
