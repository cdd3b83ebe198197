import { createHmac, randomUUID } from "node:crypto";
import { FakeHttpProvider, parseJson } from "./fake-provider.ts";

export const PHONE_NUMBER_ID = "100200300400500";
const ACCESS_TOKEN = "whatsapp-access-token";
const APP_SECRET = "whatsapp-app-secret";
export const VERIFY_TOKEN = "whatsapp-verify-token";

const digitsOf = (number) => String(number).replace(/\D/g, "");
const nowInSeconds = () => String(Math.floor(Date.now() / 1000));

export class FakeWhatsApp extends FakeHttpProvider {
  sample = { channel: "whatsapp", from: "+14155550100", to: "+15557654321" };

  get settings() {
    return {
      type: "whatsapp",
      phoneNumberId: PHONE_NUMBER_ID,
      accessToken: ACCESS_TOKEN,
      appSecret: APP_SECRET,
      verifyToken: VERIFY_TOKEN,
      baseUrl: this.baseUrl,
    };
  }

  async handle(exchange) {
    const { request, answer } = exchange;
    const message = parseJson(exchange.body);
    const { to, type, text, template } = message;
    const id = `wamid.${btoa(randomUUID())}`;
    const refuse = (code, { status = 400, fields, headers } = {}) => {
      const error = { message: "No.", type: "OAuthException", code, fbtrace_id: "A1", ...fields };
      answer(status, { error }, headers);
    };
    const call = this.record({
      ...exchange,
      message,
      id,
      recipients: to ? [to] : [],
      text: text?.body,
      refuse,
      confirm: () =>
        answer(200, {
          messaging_product: "whatsapp",
          contacts: [{ input: to, wa_id: digitsOf(to) }],
          messages: [{ id }],
        }),
      reject: () => refuse(131026),
      throttle: (seconds) => refuse(130429, { headers: { "retry-after": String(seconds) } }),
      refuseLogin: () => refuse(190, { status: 401 }),
    });

    if (request.headers.authorization !== `Bearer ${ACCESS_TOKEN}`) return call.refuseLogin();
    const [, numberId] = /^\/v\d+\.\d+\/(\d+)\/messages$/.exec(request.url) ?? [];
    if (request.method !== "POST" || numberId !== PHONE_NUMBER_ID) {
      return refuse(100, { fields: { type: "GraphMethodException", error_subcode: 33 } });
    }
    const isJson = request.headers["content-type"] === "application/json";
    if (!isJson || message.messaging_product !== "whatsapp" || !to) return refuse(100);
    const isText = type === "text" && text?.body && [...text.body].length <= 4096;
    const isTemplate = type === "template" && template?.name && template.language?.code;
    if (!isText && !isTemplate) return refuse(100);
    if (message.biz_opaque_callback_data?.length > 512) return refuse(100);
    await this.behave(call);
  }

  receipt(call, outcome, { forged, fields } = {}) {
    const failure = { status: "failed", errors: [{ code: 131026, title: "No." }] };
    const status = {
      id: call.id,
      status: outcome,
      timestamp: nowInSeconds(),
      recipient_id: digitsOf(call.message.to),
      biz_opaque_callback_data: call.message.biz_opaque_callback_data,
      ...(outcome === "undelivered" && failure),
      ...fields,
    };
    return this.batch([this.entry({ statuses: [status] })], { forged });
  }

  /** `fields` replaces the text with another type of message. */
  reply({ id, from, to, text, fields = { type: "text", text: { body: text } } }, { forged } = {}) {
    const contacts = [{ profile: { name: "Pat" }, wa_id: digitsOf(from) }];
    const messages = [{ id, from: digitsOf(from), timestamp: nowInSeconds(), ...fields }];
    return this.batch([this.entry({ contacts, messages }, { to })], { forged });
  }

  /** `value` is "stop" or "resume". */
  preference({ from, to, value, timestamp = Number(nowInSeconds()) }, { forged } = {}) {
    const preference = { wa_id: digitsOf(from), category: "marketing_messages", value, timestamp };
    const entry = this.entry({ user_preferences: [preference] }, { to, field: "user_preferences" });
    return this.batch([entry], { forged });
  }

  entry(content, { to = this.sample.from, field = "messages" } = {}) {
    const metadata = { display_phone_number: digitsOf(to), phone_number_id: PHONE_NUMBER_ID };
    const value = { messaging_product: "whatsapp", metadata, ...content };
    return { id: "900800700", changes: [{ field, value }] };
  }

  batch(entry, options) {
    return this.signed(JSON.stringify({ object: "whatsapp_business_account", entry }), options);
  }

  signed(body, { forged } = {}) {
    const hmac = createHmac("sha256", forged ? "another secret" : APP_SECRET).update(body);
    return {
      search: "",
      headers: {
        "content-type": "application/json",
        "x-hub-signature-256": `sha256=${hmac.digest("hex")}`,
      },
      body: Buffer.from(body),
    };
  }
}
