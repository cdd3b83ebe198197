import type { Reader } from "../db/reader.ts";
import { ERASED, type Mailbox, withCode } from "../messages/content.ts";
import { linkOf, withLink } from "../messages/nudge-link.ts";
import { nudgeMail } from "../messages/nudge-mail.ts";
import type { Recipient, TrackedMessage } from "../messages/tracked.ts";
import type { Outgoing } from "../providers/provider.ts";

/** A committed attempt, ready for the wire. */
export interface Call {
  /** As the claim left it. */
  readonly tracked: TrackedMessage;
  readonly outgoing: Outgoing;
  /** The attempt was made before, and the provider will drop this if it has it already. */
  readonly isReplay: boolean;
}

/** The same attempt always gives the same message, which a replay depends on. */
export function callOf(
  reader: Reader,
  tracked: TrackedMessage,
  number: number,
  recipients: readonly Recipient[],
  isReplay: boolean,
): Call {
  const { message, extras } = tracked;
  const { id: messageId, type, sender: from, recipient: to } = message;
  const { email, template, mediaUrls = [], nudge } = extras;
  const attempt = { messageId, number };
  const body = withCode(message.body, extras);
  const link = nudge && linkOf(reader, messageId, nudge);
  if (type !== "email") {
    const outgoing = { attempt, type, from, to, body, mediaUrls, template };
    if (link && template)
      outgoing.template = { ...template, parameters: [...template.parameters, link] };
    else if (link) outgoing.body = withLink(body, link);
    return { tracked, isReplay, outgoing };
  }
  if (!email) throw new Error(`${messageId} is an email with no subject or recipients`);
  const outgoing = {
    ...email,
    attempt,
    type,
    from,
    to: email.to.filter(isStillKnown),
    cc: email.cc.filter(isStillKnown),
    recipients: recipients.map(({ address }) => address),
    subject: withCode(email.subject, extras),
    body,
    html: email.html && withCode(email.html, extras),
    ...(link && nudgeMail(email, link)),
  };
  return { tracked, isReplay, outgoing };
}

const isStillKnown = ({ address }: Mailbox) => address !== ERASED;
