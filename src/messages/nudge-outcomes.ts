// What became of a nudge, in the inbox API's words. Look-ups and webhooks both take them from here.
import { inCredits } from "../billing/credits.ts";
import { OPTED_OUT_CODE } from "../recipients/opt-outs.ts";
import type { TrackedMessage } from "./tracked.ts";

export type Nudge = Pick<TrackedMessage, "message" | "extras" | "attempts" | "hasBounced">;

export interface PaidOutcome {
  readonly status: "queued" | "accepted" | "delivered" | "read" | "failed" | "rejected" | "skipped";
  readonly errorCode?: string | null;
  readonly skipReason?: string;
}

export function paidOutcomeOf(nudge: Nudge): PaidOutcome {
  const { type, status, error_code } = nudge.message;
  switch (status) {
    case "queued":
    case "sending":
      return { status: "queued" };
    case "delivered":
    case "read":
      return { status };
    case "unknown":
      return { status: "failed", errorCode: `${type}.submit_outcome_unknown` };
    case "cancelled":
    case "skipped":
      return { status: "skipped", skipReason: skipReasonOf(nudge) };
    case "failed":
    case "expired":
      if (wasUndelivered(nudge)) return { status: "failed", errorCode: error_code };
      return wasRefused(nudge)
        ? { status: "rejected", errorCode: `${type}.submit_refused` }
        : { status: "failed", errorCode: `${type}.never_submitted` };
    default:
      return { status: "accepted" };
  }
}

/** Why the gateway gave up on an email. A bounce is the mailbox's doing, and is told apart. */
export function emailFailureOf(nudge: Nudge): string | undefined {
  const { status } = nudge.message;
  if (status === "unknown") return "outcome_unknown";
  if (status === "expired") return "retries_exhausted";
  if (status !== "failed" || nudge.hasBounced(0)) return undefined;
  return wasRefused(nudge) ? "esp_refused" : "retries_exhausted";
}

export function skipReasonOf({ message: { status, error_code } }: Nudge): string | undefined {
  if (status !== "cancelled" && status !== "skipped") return undefined;
  return error_code === OPTED_OUT_CODE ? "stopped" : (error_code ?? status);
}

export function creditsChargedFor({ message, extras }: Nudge): number {
  return inCredits(message.charged_micros, extras.nudge?.creditMicros ?? 1);
}

/** It has reached a provider, or may have. A call that is open counts: it is too late to stop. */
export function hasGoneOut(nudge: Nudge): boolean {
  const { status } = nudge.message;
  if (status === "failed") return wasUndelivered(nudge);
  return !["queued", "cancelled", "expired", "skipped"].includes(status);
}

/** When the call began that got it to a provider. */
export function submittedAtMs({ attempts }: Nudge): number | undefined {
  const notTaken = ["open", "unavailable", "rejected"];
  return attempts.find(({ outcome }) => !notTaken.includes(outcome))?.started_at_ms;
}

const wasUndelivered = ({ attempts }: Nudge) =>
  attempts.some(({ outcome }) => outcome === "undelivered");

const wasRefused = ({ message: { status, error_code } }: Nudge) =>
  status === "failed" && error_code !== "never_sent" && error_code !== "operator_failed";
