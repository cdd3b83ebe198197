import { PAID_CHANNELS, type PaidChannel } from "../../accounts/inbox-settings.ts";
import type { Site } from "../../inbox/nudger.ts";
import { type ResendRefusal, type ResendVerdict, resending } from "../../inbox/resend.ts";
import { type Retraction, retractUpdates } from "../../inbox/retract.ts";
import { ApiError } from "../api-error.ts";
import { pathId } from "../schemas.ts";
import { noSuch } from "./errors.ts";
import { type AddKeyedRoute, ok, refusal } from "./keyed-routes.ts";
import { paidResultOf } from "./views.ts";

const CONFLICTS = {
  already_sent: "One is queued on this channel, or has gone out.",
  may_have_sent:
    "An earlier one may have gone out. It can be resent once a receipt or the operator says that it failed.",
  escalated_to_sms: "A text has taken its place.",
};

export function retractAndResendRoutes(addRoute: AddKeyedRoute, site: Site): void {
  addRoute("/messages/:id/retract", {}, ({ caller: { accountId }, params }) => ({
    operation: retractUpdates,
    input: { accountId, id: pathId(params.id) },
    meaning: params.id,
    answer(retraction: Retraction | undefined) {
      if (!retraction) return refusal(noSuch("message"));
      const { id, status, retracted, sendsCancelled, alreadyNotified } = retraction;
      return ok({
        id,
        status,
        retracted,
        sends_cancelled: sendsCancelled,
        already_notified: alreadyNotified,
      });
    },
  }));

  const operation = resending(site);
  for (const channel of PAID_CHANNELS) {
    addRoute(`/messages/:id/${channel}`, {}, ({ caller: { accountId }, params }) => ({
      operation,
      input: { accountId, id: pathId(params.id), channel },
      meaning: params.id,
      answer(verdict: ResendVerdict) {
        if (typeof verdict === "string") return refusal(resendError(channel, verdict));
        const sms_fallback = channel === "whatsapp" ? verdict.hasFallback : undefined;
        return ok({ ...paidResultOf(verdict), sms_fallback });
      },
    }));
  }
}

function resendError(channel: PaidChannel, reason: ResendRefusal): ApiError {
  if (reason === "not_found") return noSuch("message");
  if (reason === "not_active") {
    return new ApiError(
      409,
      "request.conflict",
      "The message is retracted or obsolete, so nothing more is sent for it.",
    );
  }
  return new ApiError(409, `${channel}.${reason}`, CONFLICTS[reason]);
}
