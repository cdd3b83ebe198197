import type { FastifyInstance } from "fastify";
import Type from "typebox";
import type { Database } from "../../db/database.ts";
import { contactOf } from "../../recipients/opt-outs.ts";
import { isoTime } from "../../support/time.ts";
import { checkCodes } from "../../verify/check.ts";
import { type StartRefusal, startVerifications } from "../../verify/start.ts";
import {
  COOLDOWN_MS,
  findVerification,
  MAX_CHECKS,
  statusOf,
  type Verification,
} from "../../verify/verification.ts";
import { ApiError, invalid, notFound, retryAfter } from "../api-error.ts";
import { type ById, jsonObject, optional, pathId, text } from "../schemas.ts";
import { oneOf, optionalId, parseTo } from "./fields.ts";
import type { AddKeyedRoute } from "./keyed-routes.ts";
import { refusalError, storedError } from "./refusals.ts";

const StartBody = jsonObject({
  channel: Type.String({ ...text(1, 16), examples: ["SMS", "EMAIL", "TELEGRAM"] }),
  to: text(1, 320),
  templateId: optional<string>(["string"], {
    pattern: "^\\w{1,64}$",
    description: "a template's id",
  }),
  fromPhoneNumberId: optionalId(),
});
const CheckBody = jsonObject({ code: text(1, 32) });

const noSuchVerification = () => notFound("This account has no verification with that id.");

export function verifyRoutes(addRoute: AddKeyedRoute, db: Database): void {
  addRoute({
    path: "/twofa/verifications",
    body: StartBody,
    operation: startVerifications,
    parse(body, { caller }) {
      const channel = oneOf("channel", body.channel, ["sms", "email", "telegram"] as const);
      const contact = contactOf(db, caller.accountId, channel, parseTo(channel, body.to));
      const templateId = body.templateId ?? undefined;
      const senderId = channel === "sms" ? (body.fromPhoneNumberId ?? undefined) : undefined;
      return {
        input: { channel, contact, templateId, senderId },
        meaning: ["verify", channel, contact.address, templateId, senderId],
      };
    },
    answer: (verdict, nowMs, requestId) =>
      "reason" in verdict
        ? storedError(startError(verdict, nowMs), requestId)
        : {
            status: 201,
            body: JSON.stringify(viewOf(verdict, nowMs)),
            mentions: [verdict.id, verdict.message_id],
          },
  });

  addRoute({
    path: "/twofa/verifications/:id/check",
    body: CheckBody,
    operation: checkCodes,
    parse(body, { caller: { accountId }, params }) {
      const verificationId = pathId((params as ById["Params"]).id);
      // People type "123 456" and paste invisible marks. What cannot be a code costs no guess.
      const code = body.code.normalize("NFKC").replace(/[\s\p{Cf}\p{Pd}]/gu, "");
      if (!/^\d{6}$/.test(code)) throw invalid("code", "must be six digits");
      return {
        input: { accountId, verificationId, code },
        meaning: ["check", verificationId, code],
      };
    },
    answer: (result, nowMs, requestId) =>
      result
        ? {
            status: 200,
            body: JSON.stringify({ ...viewOf(result.verification, nowMs), valid: result.valid }),
            mentions: [result.verification.id],
          }
        : storedError(noSuchVerification(), requestId),
  });
}

export function verificationLookUp(app: FastifyInstance, db: Database): void {
  app.get<ById>("/twofa/verifications/:id", async ({ caller, params }) => {
    const verification = await findVerification(db, caller.accountId, pathId(params.id));
    if (!verification) throw noSuchVerification();
    const [message] = await db.rowsBy("messages", "id", [verification.message_id]);
    return {
      ...viewOf(verification, await db.nowMs()),
      delivery: message && { status: message.status.toUpperCase(), errorCode: message.error_code },
      // Nobody receives a sandbox message, so this is the only way to finish a test.
      code: verification.sandbox ? verification.code : undefined,
    };
  });
}

function viewOf(verification: Verification, nowMs: number) {
  return {
    verificationId: verification.id,
    status: statusOf(verification, nowMs).toUpperCase(),
    channel: verification.channel.toUpperCase(),
    to: verification.recipient,
    checksLeft: MAX_CHECKS - verification.checks,
    sandbox: verification.sandbox === 1,
    resendAt: isoTime(verification.sent_at_ms + COOLDOWN_MS),
    expiresAt: isoTime(verification.expires_at_ms),
  };
}

const CAPPED = {
  recipient: "this recipient",
  prefix: "numbers like this one",
  account: "this account's recipients",
};

function startError(refusal: StartRefusal, nowMs: number): ApiError {
  switch (refusal.reason) {
    case "too_many_codes": {
      const { name, limit } = refusal.cap;
      const message = `Too many codes have gone to ${CAPPED[name]}. Wait, then use a new key.`;
      const extras = { headers: retryAfter(refusal, nowMs), fields: { cap: name, limit } };
      return new ApiError(429, "rate_limited", message, extras);
    }
    case "no_sender":
      return new ApiError(
        422,
        "sender_not_provisioned",
        "This account has no such sender on that channel.",
      );
    case "template_not_found":
      return new ApiError(
        422,
        refusal.reason,
        "This account has no such template for that channel.",
      );
    case "template_requires_own_number":
      return new ApiError(
        422,
        refusal.reason,
        "A templated SMS needs fromPhoneNumberId, the id of one of this account's numbers.",
      );
    default:
      return refusalError(refusal, nowMs);
  }
}
