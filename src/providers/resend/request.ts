import type { Mailbox } from "../../messages/content.ts";
import type { OutgoingEmail } from "../provider.ts";
import { attemptLabel } from "../wire.ts";

export const ATTEMPT_TAG = "sendonce_attempt";

/**
 * Resend refuses a replay whose payload differs, so this depends on the email alone. Changing what
 * it writes leaves unknown any attempt that is replayed across the upgrade.
 */
export function requestOf(email: OutgoingEmail): string {
  const { to, cc, bcc } = addresseesOf(email);
  return JSON.stringify({
    from: written({ address: email.from, name: email.fromName }),
    to: listed(to),
    cc: listed(cc),
    bcc: listed(bcc),
    reply_to: listed(email.replyTo),
    subject: email.subject,
    text: email.body || undefined,
    html: email.html,
    headers: email.headers,
    tags: [{ name: ATTEMPT_TAG, value: attemptLabel(email.attempt) }],
  });
}

/** Resend has no envelope: it delivers to every address that is named, and it needs a `to`. */
function addresseesOf(email: OutgoingEmail) {
  const isDue = ({ address }: Mailbox) => email.recipients.includes(address);
  const to = email.to.filter(isDue);
  const cc = email.cc.filter(isDue);
  const bcc = email.bcc.filter(isDue);
  if (to.length > 0) return { to, cc, bcc };
  // A blind copy can be named only when nobody else will see it.
  if (cc.length === 0 && bcc.length === 1) return { to: bcc, cc, bcc: [] };
  return { to: cc, cc: [], bcc };
}

const listed = (mailboxes: readonly Mailbox[]) =>
  mailboxes.length > 0 ? mailboxes.map(written) : undefined;

function written({ address, name }: Mailbox): string {
  // Angle brackets go too: Resend does not say that it looks for the address outside quotes only.
  const quoted = name?.replace(/[<>]/g, "").replace(/["\\]/g, "\\$&");
  return quoted ? `"${quoted}" <${address}>` : address;
}
