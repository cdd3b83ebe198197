import Type, { type Static } from "typebox";
import type { CallbackReading, Inbound, Receipt } from "../provider.ts";
import { jsonReader, maybe, parseAttemptLabel } from "../wire.ts";
import { EmailId, ERROR_NAME } from "./outcomes.ts";
import { ATTEMPT_TAG } from "./request.ts";

const Addresses = maybe(Type.Array(Type.String()));

const Sent = Type.Object({
  email_id: EmailId,
  to: Addresses,
  bounce: maybe(Type.Object({ type: maybe(Type.String()) })),
  failed: maybe(Type.Object({ reason: maybe(Type.String()) })),
});

const Received = Type.Object({
  email_id: EmailId,
  created_at: maybe(Type.String()),
  from: Type.String(),
  to: Addresses,
  cc: Addresses,
  bcc: Addresses,
  subject: maybe(Type.String()),
});

const readType = jsonReader(Type.Object({ type: Type.String() }));
const readTags = jsonReader(
  Type.Object({ data: Type.Object({ tags: Type.Object({ [ATTEMPT_TAG]: Type.String() }) }) }),
);
const readSent = jsonReader(Type.Object({ data: Sent }));
const readReceived = jsonReader(Type.Object({ data: Received }));

export function readEvent(body: Buffer): CallbackReading {
  const type = readType(body)?.type;
  if (type === undefined) return { kind: "malformed", reason: "The body is not an event." };
  if (type === "email.received") {
    const email = readReceived(body)?.data;
    if (!email) return { kind: "malformed", reason: "A received email needs email_id and from." };
    return { kind: "verified", inbound: [inboundOf(email)] };
  }

  const attempt = parseAttemptLabel(readTags(body)?.data.tags[ATTEMPT_TAG]);
  if (!attempt) return { kind: "verified" };
  const email = readSent(body)?.data;
  if (!email) return { kind: "malformed", reason: "The event does not describe an email." };
  const news = newsOf(type, email);
  if (!news) return { kind: "verified" };

  // Resend sends an event for each recipient. It once sent one for all, whoever had bounced.
  const [recipient] = email.to?.length === 1 ? email.to.map(bareAddress) : [];
  const known = { attempt, providerRef: email.email_id };
  const isUnpinned = !recipient && ABOUT_ONE_ADDRESS.has(type);
  const receipt: Receipt = isUnpinned
    ? { ...known, outcome: "sent" }
    : { ...known, ...news, recipient: recipient || undefined };
  return { kind: "verified", receipts: [receipt] };
}

/** Applied to every recipient, these would suppress or fail good addresses. */
const ABOUT_ONE_ADDRESS = new Set(["email.bounced", "email.suppressed", "email.complained"]);

function newsOf(
  type: string,
  email: Static<typeof Sent>,
): Pick<Receipt, "outcome" | "signal" | "code"> | undefined {
  switch (type) {
    case "email.sent":
    case "email.scheduled":
    case "email.delivery_delayed":
      return { outcome: "sent" };
    case "email.delivered":
      return { outcome: "delivered" };
    case "email.complained":
      return { outcome: "delivered", signal: "complained" };
    case "email.opened":
      return { outcome: "read" };
    case "email.clicked":
      return { outcome: "read", signal: "clicked" };
    case "email.bounced":
      return email.bounce?.type === "Permanent"
        ? { outcome: "undelivered", signal: "bounced", code: "resend_hard_bounce" }
        : { outcome: "undelivered", code: "resend_soft_bounce" };
    case "email.suppressed":
      return { outcome: "undelivered", signal: "bounced", code: "resend_suppressed" };
    case "email.failed": {
      const reason = ERROR_NAME.exec(email.failed?.reason ?? "")?.[0] ?? "failed";
      return { outcome: "undelivered", code: `resend_${reason}` };
    }
    default:
      return undefined;
  }
}

function inboundOf(email: Static<typeof Received>): Inbound {
  return {
    providerRef: email.email_id,
    type: "email",
    from: bareAddress(email.from),
    to: [email.to, email.cc, email.bcc].flatMap((list) => list ?? []).map(bareAddress),
    // The event has no body: that would take another call, with a key that may read mail.
    content: { subject: email.subject ?? "", body: "" },
    sentAtMs: Date.parse(email.created_at ?? "") || undefined,
  };
}

/** The last brackets count, since a display name may hold others. */
function bareAddress(mailbox: string): string {
  return (/<([^<>]*)>\s*$/.exec(mailbox)?.[1] ?? mailbox).trim().toLowerCase();
}
