import { CREDENTIALS_REFUSED, type Refused } from "../provider.ts";

const REFUSAL = /^([45]\d\d)(?:[ -]|$)(?:([45]\.\d{1,3}\.\d{1,3})(?!\S))?/;

/** A login is needed, too weak, wrong, or allowed only over TLS. */
const LOGIN_STATUSES = new Set(["530", "534", "535", "538"]);

/** No such mailbox, moved with no forwarding address, and a domain that takes no mail. */
const NO_MAILBOX_DETAILS = new Set(["5.1.1", "5.1.6", "5.1.10"]);
const NO_MAILBOX_WORDS = /\b(no such (user|mailbox)|user unknown|unknown user)\b/i;
/** Servers put off their verdict on the sender until RCPT, and may use the same codes for it. */
const OTHER_CAUSE_WORDS = /\b(sender|relay(?! recipient table)|policy|spam|block|denied|auth)/i;

/** Sorts a 4xx or 5xx. Any other reply gives nothing. Only its numbers go into the code. */
export function readRefusal(reply: string | undefined): Refused | undefined {
  const [, status, detail] = REFUSAL.exec(reply ?? "") ?? [];
  if (!status) return undefined;
  if (LOGIN_STATUSES.has(status)) return CREDENTIALS_REFUSED;
  const code = detail ? `smtp_${status}_${detail}` : `smtp_${status}`;
  // A session out of step (503) and a congested or spent account (5.4.5) are not the mail's fault.
  const mayPass = status.startsWith("4") || status === "503" || detail === "5.4.5";
  return { kind: mayPass ? "unavailable" : "rejected", code };
}

/** The same for the reply to one address's RCPT. */
export function readRecipientRefusal(reply: string): Refused {
  const refusal = readRefusal(reply) ?? { kind: "unavailable", code: "bad_reply" };
  if (refusal.kind === "rejected")
    return lacksMailbox(reply) ? { ...refusal, bounced: true } : refusal;
  // 421 is the whole server going away.
  return /^4(?!21)/.test(reply) ? { ...refusal, recipientOnly: true } : refusal;
}

/** A bounce suppresses the address for good, so any doubt counts against it. */
function lacksMailbox(reply: string): boolean {
  const [, status, detail] = REFUSAL.exec(reply) ?? [];
  const words = reply
    .split(/\s+/)
    .filter((word) => !word.includes("@"))
    .join(" ");
  if (OTHER_CAUSE_WORDS.test(words)) return false;
  return detail ? NO_MAILBOX_DETAILS.has(detail) : status === "550" && NO_MAILBOX_WORDS.test(words);
}
