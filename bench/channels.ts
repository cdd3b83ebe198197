// What each measure sends, and the provider that takes it. In a body, the first %d becomes ten
// digits and the second up to six.
const NUMBER = "+14155550100";
const MAILBOX = "orders@example.com";
const TEXT = "Your order %d has shipped and will arrive tomorrow.";

const text = (from, fields) => ({
  path: "/messaging/send",
  from,
  body: { from, to: "+1%d", body: TEXT, ...fields },
});
const email = (fields) => ({
  path: "/email/send",
  from: MAILBOX,
  body: { from: MAILBOX, to: "user%d@example.org", subject: "Your order", text: TEXT, ...fields },
});

const twilio = { type: "twilio", accountSid: "ACbench", authToken: "bench" };
const resend = { type: "resend", apiKey: "re_bench" };
const mediaUrls = ["https://example.com/parcel.png"];

export const SMS = { channel: "sms", provider: twilio, ...text(NUMBER) };

export const SMS_BATCH = {
  ...SMS,
  path: "/messaging/batch",
  body: {
    messages: Array.from({ length: 100 }, (_, n) => ({
      ...SMS.body,
      idempotencyKey: `order-%d-${n}`,
    })),
  },
};

export const PUSH = {
  channel: "email",
  provider: resend,
  from: MAILBOX,
  path: "/api/v1/messages",
  body: { recipient_email: "user%d@example.org", subject: "Your order", body: TEXT },
};
export const BATCH = {
  ...PUSH,
  path: "/api/v1/messages/batch",
  body: {
    items: Array.from({ length: 100 }, (_, n) => ({
      ...PUSH.body,
      recipient_email: `user%d.${n}@example.org`,
    })),
  },
};

export const CHANNELS = {
  "MMS by Telnyx": {
    channel: "sms",
    provider: { type: "telnyx", apiKey: "bench" },
    ...text(NUMBER, { type: "MMS", mediaUrls }),
  },
  "RCS by Twilio": { channel: "rcs", provider: twilio, ...text("agent", { type: "RCS" }) },
  "WhatsApp by Meta": {
    channel: "whatsapp",
    provider: { type: "whatsapp", phoneNumberId: "100", accessToken: "bench" },
    ...text(NUMBER, { type: "WHATSAPP" }),
  },
  Telegram: {
    channel: "telegram",
    provider: { type: "telegram", botToken: "100:bench" },
    ...text("bench_bot", { type: "TELEGRAM", to: "%d" }),
  },
  "email by Resend": { channel: "email", provider: resend, ...email() },
  "email by SMTP": { channel: "email", provider: { type: "smtp" }, ...email() },
  "50 kB email by SMTP": {
    channel: "email",
    provider: { type: "smtp" },
    ...email({ html: "<p>Thank you for your order, which is on its way.</p>\n".repeat(925) }),
  },
  "inbox push by Resend": PUSH,
  "login codes by SMS": {
    ...SMS,
    path: "/twofa/verifications",
    body: { channel: "SMS", to: "+1%d" },
  },
};
