import { SANDBOX } from "../accounts/routes.ts";
import { CODE_PLACEHOLDER, extrasOf, withCode } from "../messages/content.ts";
import type { Message } from "../messages/message.ts";
import { isoTime } from "../support/time.ts";

const PREVIEW_LENGTH = 160;

export type AccountNames = ReadonlyMap<number, string>;

/** What the operator may read of a message. A login code shows only if it went to the sandbox. */
export function contentOf(message: Message) {
  const extras = extrasOf(message);
  const { email, template, mediaUrls = [], code } = extras;
  const shown = (text: string) => {
    if (message.route === SANDBOX) return withCode(text, extras);
    return code ? text.replaceAll(CODE_PLACEHOLDER, "••••••") : text;
  };
  return {
    subject: email ? shown(email.subject) : null,
    body: shown(message.body),
    html: email?.html ? shown(email.html) : null,
    template: template ?? null,
    mediaUrls,
  };
}

export function summaryOf(message: Message, accounts: AccountNames) {
  const { subject, body, template } = contentOf(message);
  return {
    id: message.id,
    account: accounts.get(message.account_id) ?? "",
    type: message.type,
    purpose: message.purpose,
    from: message.sender,
    to: message.recipient,
    status: message.status,
    errorCode: message.error_code,
    preview: (subject || body || template?.name || "").slice(0, PREVIEW_LENGTH).toWellFormed(),
    priceMicros: message.price_micros,
    chargedMicros: message.charged_micros,
    sandbox: message.route === SANDBOX,
    createdAt: isoTime(message.created_at_ms),
  };
}
