import type { FastifyRequest } from "fastify";
import { SANDBOX } from "../../accounts/routes.ts";
import type { Database } from "../../db/database.ts";
import type { Answer } from "../../idempotency/keys.ts";
import type { Content } from "../../messages/content.ts";
import { type Draft, draftMessage, meaningOf } from "../../messages/draft.ts";
import { keyed } from "../../messages/intake.ts";
import { type Admission, Outbox } from "../../messages/outbox.ts";
import { rehearsalFor } from "../../messages/rehearsals.ts";
import { EmailBody, MAX_EMAIL_BYTES, parseEmail } from "./email-body.ts";
import type { AddKeyedRoute } from "./keyed-routes.ts";
import { refusalError, storedError } from "./refusals.ts";
import { parseContent, SendBody } from "./send-body.ts";
import { receiptOf } from "./views.ts";

const operation = keyed(Outbox.load, { does: "send" });

export function sendRoutes(addRoute: AddKeyedRoute, db: Database): void {
  const drafted = (content: Content, { caller }: FastifyRequest) => ({
    input: draftMessage(db, caller.accountId, "send", content),
    meaning: meaningOf(content),
  });

  function rehearsal({ content }: Draft, { messageId }: Answer) {
    const asked = rehearsalFor(content.to);
    if (!asked || !messageId) return undefined;
    return db
      .rowsBy("messages", "id", [messageId])
      .then(([message]) => (message?.route === SANDBOX ? asked : undefined));
  }

  addRoute({
    path: "/messaging/send",
    body: SendBody,
    operation,
    parse: (body, request) => drafted(parseContent(body, db.clock), request),
    answer: answerOf,
    rehearsal,
  });
  addRoute({
    path: "/email/send",
    body: EmailBody,
    bodyLimit: MAX_EMAIL_BYTES,
    operation,
    parse: (body, request) => drafted(parseEmail(body, db.clock), request),
    answer: answerOf,
    rehearsal,
  });
}

export function answerOf(admission: Admission, nowMs: number, requestId: string): Answer {
  if ("reason" in admission) return storedError(refusalError(admission, nowMs), requestId);
  const { message, isRepeat } = admission;
  // A repeat is answered as a success, since a caller that minted a key to retry would only go on.
  const receipt = isRepeat
    ? { ...receiptOf(message), status: "QUEUED", repeat: true }
    : receiptOf(message);
  const mentions = isRepeat ? [message.id] : undefined;
  return { status: 202, body: JSON.stringify(receipt), messageId: message.id, mentions };
}
