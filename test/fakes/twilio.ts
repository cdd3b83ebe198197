import { createHmac } from "node:crypto";
import { FakeHttpProvider } from "./fake-provider.ts";

export const ACCOUNT_SID = `AC${"1".repeat(32)}`;
export const AUTH_TOKEN = "twilio-auth-token";
export const API_KEY = { apiKeySid: `SK${"2".repeat(32)}`, apiKeySecret: "twilio-key-secret" };

const basic = (user, password) => `Basic ${btoa(`${user}:${password}`)}`;

export class FakeTwilio extends FakeHttpProvider {
  sample = { channel: "sms", from: "+14155550100", to: "+15557654321" };
  logins = [basic(ACCOUNT_SID, AUTH_TOKEN), basic(API_KEY.apiKeySid, API_KEY.apiKeySecret)];

  get settings() {
    const { baseUrl } = this;
    return { type: "twilio", accountSid: ACCOUNT_SID, authToken: AUTH_TOKEN, baseUrl };
  }

  async handle(exchange) {
    const { request, answer } = exchange;
    const form = new URLSearchParams(exchange.body);
    const sid = `SM${String(this.calls.length).padStart(32, "0")}`;
    const refuse = (status, code, headers) =>
      answer(status, { code, message: "No.", status }, headers);
    const call = this.record({
      ...exchange,
      form,
      sid,
      recipients: form.getAll("To"),
      text: form.get("Body"),
      refuse,
      confirm: () => answer(201, { sid, status: "queued", error_code: null }),
      reject: () => refuse(400, 21211),
      throttle: (seconds) => refuse(429, 20429, { "retry-after": String(seconds) }),
      refuseLogin: () => refuse(401, 20003),
    });

    const path = `/2010-04-01/Accounts/${ACCOUNT_SID}/Messages.json`;
    if (!this.logins.includes(request.headers.authorization)) return call.refuseLogin();
    if (request.method !== "POST" || request.url !== path) return refuse(404, 20404);
    const isForm = request.headers["content-type"] === "application/x-www-form-urlencoded";
    if (!isForm || !form.has("To")) return refuse(400, 21604);
    if (!form.has("From") && !form.has("MessagingServiceSid")) return refuse(400, 21603);
    if (!call.text && !form.has("MediaUrl") && !form.has("ContentSid")) return refuse(400, 21602);
    await this.behave(call);
  }

  receipt(call, status, { url = call.form.get("StatusCallback"), fields, forged } = {}) {
    const usual = { MessageSid: call.sid, MessageStatus: status, To: call.form.get("To") };
    return signed(url.split("#")[0], { ...usual, ...fields }, forged);
  }

  reply({ id, from, to, text, fields }, { callbackUrl, forged }) {
    const usual = { MessageSid: id, SmsStatus: "received", From: from, To: to, Body: text };
    return signed(callbackUrl, { ...usual, NumMedia: "0", ...fields }, forged);
  }
}

function signed(url, own, forged) {
  const fields = { AccountSid: ACCOUNT_SID, ...own };
  const names = Object.keys(fields).sort();
  const signature = createHmac("sha1", forged ? "another token" : AUTH_TOKEN)
    .update(url + names.map((name) => name + fields[name]).join(""))
    .digest("base64");
  return {
    search: new URL(url).search,
    headers: {
      "content-type": "application/x-www-form-urlencoded",
      "x-twilio-signature": signature,
    },
    body: Buffer.from(new URLSearchParams(fields).toString()),
  };
}
