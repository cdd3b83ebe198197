import { SANDBOX } from "../accounts/routes.ts";
import type { MessageStatus } from "../db/tables.ts";
import { eventTime } from "../webhooks/formats.ts";
import type { WebhookEvent } from "../webhooks/subscribers.ts";
import type { Extras } from "./content.ts";
import { explain } from "./explanations.ts";
import type { Message } from "./message.ts";
import type { Standing } from "./states.ts";

const SHARED = [
  "sent",
  "delivered",
  "failed",
  "unknown",
  "cancelled",
  "expired",
  "skipped",
  "received",
];

export const MESSAGE_EVENT_TYPES = [...SHARED, "read"].map((name) => `message.${name}`);
export const EVENT_TYPES = [
  ...MESSAGE_EVENT_TYPES,
  ...[...SHARED, "opened", "clicked", "bounced", "complained"].map((name) => `email.${name}`),
  "balance.low",
];

const PROGRESS: readonly MessageStatus[] = ["sent", "delivered", "read"];

/** What a change of status is worth telling. A receipt that skips a step implies that step. */
export function stepsBetween(was: MessageStatus, now: MessageStatus): readonly MessageStatus[] {
  if (was === now || now === "queued" || now === "sending") return [];
  // After a failure there is no knowing which earlier steps were told already.
  if (!PROGRESS.includes(now) || was === "failed") return [now];
  return PROGRESS.slice(PROGRESS.indexOf(was) + 1, PROGRESS.indexOf(now) + 1);
}

/** `name` is a status, or what a receipt signalled. An email has events for each recipient. */
export function eventOf(
  message: Message,
  { email, mediaUrls = [] }: Extras,
  happening: { readonly name: string; readonly to: string; readonly code?: Standing["code"] },
  nowMs: number,
): WebhookEvent {
  const { to, code } = happening;
  const status = email && happening.name === "read" ? "opened" : happening.name;
  const fallback =
    status === "unknown" ? "It may or may not have been sent." : "The provider did not deliver it.";
  const data = {
    id: message.id,
    type: message.type,
    from: message.sender,
    to,
    subject: email?.subject,
    status,
    [`${status}_at`]: eventTime(nowMs),
    ...(code && { error_code: code, error_message: explain(code) ?? fallback }),
    ...(status === "received" && { body: message.body, media_urls: mediaUrls }),
    tags: JSON.parse(message.tags ?? "[]"),
    sandbox: message.route === SANDBOX,
  };
  const type = `${email ? "email" : "message"}.${status}`;
  const { id: subjectId, account_id: accountId, profile_id: profileId } = message;
  return { api: "send", type, accountId, profileId, subjectId, data };
}
