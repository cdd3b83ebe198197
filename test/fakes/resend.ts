import { createHmac, randomUUID } from "node:crypto";
import parseAddresses from "nodemailer/lib/addressparser";
import { FakeHttpProvider, parseJson } from "./fake-provider.ts";

const API_KEY = "re_fake_api_key";
const SIGNING_KEY = "the fake's signing key";
const WEBHOOK_SECRET = `whsec_${btoa(SIGNING_KEY)}`;

const TAG = /^[\w-]{1,256}$/;
const EVENTS = { undelivered: "bounced", read: "opened" };
const DETAILS = {
  bounced: {
    bounce: { type: "Permanent", subType: "NoEmail", message: "No.", diagnosticCode: [] },
  },
  suppressed: {
    suppressed: {
      type: "Suppressed",
      reason: "previous_bounce",
      message: "No.",
      diagnosticCode: [],
    },
  },
  failed: { failed: { reason: "reached_daily_quota" } },
  clicked: {
    click: {
      link: "https://example.com/",
      ipAddress: "192.0.2.1",
      userAgent: "A browser",
      timestamp: "2026-01-01T00:00:00.000Z",
    },
  },
};

/**
 * A key is spent when its call is taken. A repeat of it is in `calls` and gets the scripted
 * behaviour like any call, but taking it adds nothing to `accepted`, and it has the first one's id.
 */
export class FakeResend extends FakeHttpProvider {
  sample = { channel: "email", from: "clinic@example.com", to: "pat@example.org" };
  #takenByKey = new Map();

  get settings() {
    const { baseUrl } = this;
    return { type: "resend", apiKey: API_KEY, webhookSecret: WEBHOOK_SECRET, baseUrl };
  }

  async handle(exchange) {
    const { request, body, answer } = exchange;
    const email = parseJson(body);
    const key = request.headers["idempotency-key"];
    const first = () => this.#takenByKey.get(key);
    const conflicts = () => first() !== undefined && first().body !== body;
    const refuse = (statusCode, name, { message = "No.", headers } = {}) =>
      answer(statusCode, { statusCode, name, message }, headers);
    const refuseConflict = () => refuse(409, "invalid_idempotent_request");
    const call = this.record({
      ...exchange,
      email,
      key,
      id: first()?.id ?? randomUUID(),
      recipients: addressesIn(email.to, email.cc, email.bcc),
      text: email.text,
      refuse,
      // The key is looked up again, since two calls with it may be open at once.
      take: () => {
        if (first()) {
          call.id = first().id;
          return;
        }
        if (key) this.#takenByKey.set(key, call);
        this.accepted.push(call);
      },
      confirm: () => (conflicts() ? refuseConflict() : answer(200, { id: call.id })),
      reject: () => refuse(422, "validation_error"),
      throttle: (seconds) =>
        refuse(429, "rate_limit_exceeded", { headers: { "retry-after": String(seconds) } }),
      refuseLogin: () => refuse(401, "validation_error", { message: "API key is invalid" }),
    });

    if (!request.headers["user-agent"]) return answer(403, "error code: 1010");
    if (request.headers.authorization !== `Bearer ${API_KEY}`) return call.refuseLogin();
    if (request.method !== "POST" || request.url !== "/emails") return refuse(404, "not_found");
    if (key === "" || key?.length > 256) return refuse(400, "invalid_idempotency_key");
    const isJson = request.headers["content-type"] === "application/json";
    const to = addressesIn(email.to);
    if (!isJson || !email.from || !to.length || !email.subject || !(email.text || email.html)) {
      return refuse(422, "missing_required_field");
    }
    const hasBadTag = email.tags?.some(({ name, value }) => !TAG.test(name) || !TAG.test(value));
    if (hasBadTag || to.length > 50) return call.reject();
    if (conflicts()) return refuseConflict();
    await this.behave(call);
  }

  /**
   * "undelivered" is a permanent bounce. `outcome` may also be one of Resend's own events, such as
   * "complained". Without `recipient` the event lists all of the call's addresses.
   */
  receipt(call, outcome, { forged, recipient, fields } = {}) {
    const name = EVENTS[outcome] ?? outcome;
    const { from, subject, tags = [] } = call.email;
    const data = {
      email_id: call.id,
      from,
      to: recipient ? [recipient] : call.recipients,
      subject,
      tags: Object.fromEntries(tags.map((tag) => [tag.name, tag.value])),
    };
    return this.event(`email.${name}`, { ...data, ...DETAILS[name], ...fields }, { forged });
  }

  /** Resend's event has no body, so `text` is the subject. */
  reply({ id, from, to, text, fields }, { forged } = {}) {
    const data = { email_id: id, message_id: `<${id}@example.org>`, from, to: [to], subject: text };
    const empty = { cc: [], bcc: [], attachments: [] };
    return this.event("email.received", { ...data, ...empty, ...fields }, { forged });
  }

  event(type, data, options) {
    const created_at = new Date().toISOString();
    return this.signed(
      JSON.stringify({ type, created_at, data: { created_at, ...data } }),
      options,
    );
  }

  signed(body, { forged, atMs = Date.now() } = {}) {
    const [id, timestamp] = [`msg_${randomUUID()}`, String(Math.floor(atMs / 1000))];
    const signature = createHmac("sha256", forged ? "another key" : SIGNING_KEY)
      .update([id, timestamp, body].join("."))
      .digest("base64");
    return {
      search: "",
      headers: {
        "content-type": "application/json",
        "svix-id": id,
        "svix-timestamp": timestamp,
        "svix-signature": `v1,${signature}`,
      },
      body: Buffer.from(body),
    };
  }
}

/** Each string is read as a whole header, so that a badly quoted name shows as an extra address. */
function addressesIn(...fields) {
  const mailboxes = fields.flatMap((field) => field ?? []);
  return mailboxes.flatMap((text) => parseAddresses(text, { flatten: true })).map((m) => m.address);
}
