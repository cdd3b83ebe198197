import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { FakeHttpProvider, parseJson } from "./fake-provider.ts";

const API_KEY = "telnyx-api-key";
export const PROFILE_ID = "40017a7b-0000-4000-8000-000000000001";

const keys = generateKeyPairSync("ed25519");
const strangersKeys = generateKeyPairSync("ed25519");
const publicKey = keys.publicKey.export({ format: "der", type: "spki" }).toString("base64", 12);

// An SMS has no read receipt, so the best that Telnyx can say is "delivered".
const STATUSES = { undelivered: "delivery_failed", read: "delivered" };

export class FakeTelnyx extends FakeHttpProvider {
  sample = { channel: "sms", from: "+14155550100", to: "+15557654321" };

  get settings() {
    return { type: "telnyx", apiKey: API_KEY, publicKey, baseUrl: this.baseUrl };
  }

  async handle(exchange) {
    const { request, answer } = exchange;
    const json = parseJson(exchange.body);
    const id = randomUUID();
    const refuse = (status, code, headers) =>
      answer(status, { errors: [{ code, title: "No.", detail: `Not to ${json.to}.` }] }, headers);
    const call = this.record({
      ...exchange,
      json,
      id,
      recipients: json.to ? [json.to] : [],
      text: json.text,
      refuse,
      confirm: () => answer(200, { data: payloadOf(call, "queued") }),
      reject: () => refuse(400, "40310"),
      throttle: (seconds) => refuse(429, "10011", { "retry-after": String(seconds) }),
      refuseLogin: () => refuse(401, "10009"),
    });

    if (request.headers.authorization !== `Bearer ${API_KEY}`) return call.refuseLogin();
    if (request.method !== "POST" || request.url !== "/v2/messages") return refuse(404, "10005");
    if (request.headers["content-type"] !== "application/json") return refuse(415, "10014");
    if (!json.to || !json.from) return refuse(422, "10004");
    if (!/^\+\d+$/.test(json.to)) return call.reject();
    const isName = /[a-z]/i.test(json.from);
    if (isName && json.messaging_profile_id !== PROFILE_ID) return refuse(400, "40306");
    if (!json.text && !json.media_urls?.length) return refuse(400, "40316");
    if (json.type === "SMS" && json.media_urls) return refuse(400, "40304");
    await this.behave(call);
  }

  /** `outcome` may also be one of Telnyx's own statuses. */
  receipt(call, outcome, { url = call.json.webhook_url, fields, ...options } = {}) {
    const payload = { ...payloadOf(call, STATUSES[outcome] ?? outcome), ...fields };
    const type = outcome === "sent" ? "message.sent" : "message.finalized";
    return this.event(type, payload, url, options);
  }

  reply({ id, from, to, text, fields }, { callbackUrl, forged }) {
    const payload = {
      record_type: "message",
      direction: "inbound",
      id,
      type: "SMS",
      from: { phone_number: from },
      to: [{ phone_number: to, status: "webhook_delivered" }],
      text,
      media: [],
      received_at: new Date().toISOString(),
      webhook_url: callbackUrl,
      ...fields,
    };
    return this.event("message.received", payload, callbackUrl, { forged });
  }

  event(type, payload, url, { meta = { attempt: 1, delivered_to: url }, ...options } = {}) {
    const data = { record_type: "event", id: randomUUID(), event_type: type, payload };
    return this.signed(JSON.stringify({ data, meta }), url, options);
  }

  signed(body, url, { forged, atMs = Date.now() } = {}) {
    const timestamp = String(Math.floor(atMs / 1000));
    const { privateKey } = forged ? strangersKeys : keys;
    const signature = sign(null, Buffer.from(`${timestamp}|${body}`), privateKey);
    return {
      search: new URL(url).search,
      headers: {
        "content-type": "application/json",
        "telnyx-timestamp": timestamp,
        "telnyx-signature-ed25519": signature.toString("base64"),
      },
      body: Buffer.from(body),
    };
  }
}

function payloadOf({ id, json }, status) {
  return {
    record_type: "message",
    direction: "outbound",
    id,
    type: json.type,
    from: { phone_number: json.from },
    to: [{ phone_number: json.to, status }],
    text: json.text,
    errors: status === "delivery_failed" ? [{ code: "40008", title: "Undeliverable" }] : [],
    webhook_url: json.webhook_url ?? null,
  };
}
