import type { Answer } from "../../idempotency/keys.ts";
import type { Refusal } from "../../messages/outbox.ts";
import { ApiError, errorBody, retryAfter } from "../api-error.ts";

/** A refusal that is final for its key. */
export function storedError(error: ApiError, requestId: string): Answer {
  return { status: error.status, body: errorBody(error, requestId), headers: error.extras.headers };
}

export function refusalError(refusal: Refusal, nowMs: number): ApiError {
  const { reason } = refusal;
  switch (reason) {
    case "plan_restricted":
      return new ApiError(
        403,
        reason,
        `The ${refusal.plan} plan does not include ${refusal.what}.`,
      );
    case "sender_not_provisioned":
      return new ApiError(422, reason, "from is not one of this account's senders.");
    case "country_not_allowed":
      return new ApiError(
        422,
        reason,
        `The sender's messaging profile does not allow ${refusal.country}.`,
      );
    case "recipient_opted_out":
      return new ApiError(
        422,
        reason,
        "The recipient has opted out, or the address is suppressed.",
      );
    case "insufficient_balance":
      return new ApiError(402, reason, "Insufficient balance");
    case "rate_limited": {
      const message = `Sends are limited to ${refusal.requestsPerSecond} a second. Wait, then use a new key.`;
      const headers = {
        ...retryAfter(refusal, nowMs),
        "x-ratelimit-limit": String(refusal.requestsPerSecond),
        "x-ratelimit-remaining": "0",
        "x-ratelimit-reset": String(Math.ceil(refusal.retryAtMs / 1000)),
      };
      return new ApiError(429, reason, message, { headers });
    }
    case "quota_exceeded": {
      const { country, limit, used } = refusal;
      const quota = refusal.quota.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
      const resetsAt = new Date(refusal.retryAtMs).toISOString();
      const message = `This send would pass the monthly quota ${quota}${country ? ` for ${country}` : ""}: ${used} of ${limit} are used.`;
      return new ApiError(429, reason, message, {
        headers: retryAfter(refusal, nowMs),
        fields: { quota, country, limit, used, resetsAt },
      });
    }
  }
}
