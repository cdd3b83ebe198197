import { withCode } from "../messages/content.ts";
import type { Recipient, TrackedMessage } from "../messages/tracked.ts";
import type { Outgoing } from "../providers/provider.ts";

/** A committed attempt, ready for the wire. */
export interface Call {
  readonly accountId: number;
  readonly outgoing: Outgoing;
  /** The attempt was made before, and the provider will drop this if it has it already. */
  readonly isReplay: boolean;
}

/** The same attempt always gives the same message, which a replay depends on. */
export function callOf(
  { message, extras }: TrackedMessage,
  number: number,
  recipients: readonly Recipient[],
  isReplay: boolean,
): Call {
  const { id: messageId, account_id: accountId, type, sender: from, recipient: to } = message;
  const { email, template, mediaUrls = [] } = extras;
  const attempt = { messageId, number };
  const body = withCode(message.body, extras);
  if (type !== "email") {
    return {
      accountId,
      isReplay,
      outgoing: { attempt, type, from, to, body, mediaUrls, template },
    };
  }
  if (!email) throw new Error(`${messageId} is an email with no subject or recipients`);
  const outgoing = {
    ...email,
    attempt,
    type,
    from,
    recipients: recipients.map(({ address }) => address),
    subject: withCode(email.subject, extras),
    body,
    html: email.html && withCode(email.html, extras),
  };
  return { accountId, isReplay, outgoing };
}
