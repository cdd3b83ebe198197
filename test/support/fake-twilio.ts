import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./ports.ts";

export const ACCOUNT_SID = `AC${"1".repeat(32)}`;
export const AUTH_TOKEN = "twilio-auth-token";
export const API_KEY = { apiKeySid: `SK${"2".repeat(32)}`, apiKeySecret: "twilio-key-secret" };

const basic = (user, password) => `Basic ${btoa(`${user}:${password}`)}`;

/** Twilio's Messages API on a loopback socket. It keeps its own record of what it took. */
export class FakeTwilio {
  /** Every request that arrived whole. */
  calls = [];
  /** Those that it took, and so would have texted. */
  accepted = [];
  logins = [basic(ACCOUNT_SID, AUTH_TOKEN), basic(API_KEY.apiKeySid, API_KEY.apiKeySecret)];
  #script = [];
  #usually = (call) => call.accept();
  #server = createServer((request, response) => this.#handle(request, response).catch(() => {}));
  #port = 0;

  get settings() {
    const baseUrl = `http://127.0.0.1:${this.#port}`;
    return { type: "twilio", accountSid: ACCOUNT_SID, authToken: AUTH_TOKEN, baseUrl };
  }

  get bodies() {
    return this.accepted.map((call) => call.form.get("Body"));
  }

  async start() {
    this.#port = await listen(this.#server, this.#port);
    return this;
  }

  /** Refuses connections until it is started again. */
  async stop() {
    if (!this.#server.listening) return;
    this.#server.close().closeAllConnections();
    await once(this.#server, "close");
  }

  /** One behaviour for each of the next calls. */
  next(...behaviours) {
    this.#script.push(...behaviours);
  }

  always(behaviour) {
    this.#usually = behaviour;
  }

  async #handle(request, response) {
    const form = new URLSearchParams(await text(request));
    const answer = (status, body, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    const call = {
      form,
      response,
      authorization: request.headers.authorization,
      sid: `SM${String(this.calls.length).padStart(32, "0")}`,
      answer,
      /** Takes the message and says nothing yet. */
      take: () => void this.accepted.push(call),
      confirm: () => answer(201, { sid: call.sid, status: "queued", error_code: null }),
      accept() {
        call.take();
        call.confirm();
      },
      refuse: (status, code, headers) => answer(status, { code, message: "No.", status }, headers),
      hangUp: () => request.socket.destroy(),
    };
    this.calls.push(call);

    const path = `/2010-04-01/Accounts/${ACCOUNT_SID}/Messages.json`;
    if (!this.logins.includes(call.authorization)) return call.refuse(401, 20003);
    if (request.method !== "POST" || request.url !== path) return call.refuse(404, 20404);
    const isForm = request.headers["content-type"] === "application/x-www-form-urlencoded";
    if (!isForm || !form.has("To")) return call.refuse(400, 21604);
    if (!form.has("From") && !form.has("MessagingServiceSid")) return call.refuse(400, 21603);
    if (!form.get("Body") && !form.has("MediaUrl")) return call.refuse(400, 21602);
    await (this.#script.shift() ?? this.#usually)(call);
  }
}

export function twilioSignature(url, fields, token = AUTH_TOKEN) {
  const names = Object.keys(fields).sort();
  const signed = url + names.map((name) => name + fields[name]).join("");
  return createHmac("sha1", token).update(signed).digest("base64");
}

/**
 * Posts a status callback for a call. It is signed for the public URL that the call gave, and
 * handed to `node` as a proxy would, without that URL's path prefix.
 */
export async function postReceipt(node, call, status, options = {}) {
  const publicUrl = options.url ?? call.form.get("StatusCallback").split("#")[0];
  const fields = {
    MessageSid: call.sid,
    MessageStatus: status,
    AccountSid: ACCOUNT_SID,
    To: call.form.get("To"),
    ...options.fields,
  };
  const signature = twilioSignature(options.signedUrl ?? publicUrl, fields, options.token);
  const response = await fetch(node.url + publicUrl.slice(publicUrl.indexOf("/callbacks/")), {
    method: "POST",
    headers: options.headers ?? { "x-twilio-signature": signature },
    body: new URLSearchParams({ ...fields, ...options.tampered }),
  });
  await response.text();
  return response.status;
}
