import MailComposer from "nodemailer/lib/mail-composer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import { domainOf } from "../../recipients/email.ts";
import type { OutgoingEmail } from "../provider.ts";

/** The mail as every recipient sees it. The composer is never shown `bcc` or the envelope. */
export async function compose(message: OutgoingEmail): Promise<Buffer> {
  const { from, attempt, subject } = message;
  return new MailComposer({
    // With no attempt number: a resend is the same mail, and a mailbox that notices may drop it.
    messageId: `<${attempt.messageId}@${domainOf(from)}>`,
    from: { address: from, name: message.fromName },
    to: [...message.to],
    cc: [...message.cc],
    replyTo: [...message.replyTo],
    // Left as it is, a mail client would decode what only looks encoded.
    subject: subject.includes("=?") ? encodeWord(subject, "B", 52) : subject,
    text: message.body,
    html: message.html,
    headers: { ...message.headers },
    disableFileAccess: true,
    disableUrlAccess: true,
  })
    .compile()
    .build();
}
