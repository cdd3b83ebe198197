import { FakeHttpProvider, parseJson } from "./fake-provider.ts";

export const BOT_TOKEN = "123456:telegram-bot-token";
const WEBHOOK_SECRET = "telegram-webhook-secret";

const nowInSeconds = () => Math.floor(Date.now() / 1000);

/** Telegram sends no receipts, so there is no `receipt`. */
export class FakeTelegram extends FakeHttpProvider {
  sample = { channel: "telegram", from: "@sendonce_bot", to: "7000000001" };
  #stamps = new Map();

  get settings() {
    const { baseUrl } = this;
    return { type: "telegram", botToken: BOT_TOKEN, webhookSecret: WEBHOOK_SECRET, baseUrl };
  }

  async handle(exchange) {
    const { request, answer } = exchange;
    const isJson = request.headers["content-type"] === "application/json";
    const json = (isJson && parseJson(exchange.body)) || {};
    const id = this.calls.length + 1;
    const refuse = (status, description, parameters, headers) =>
      answer(status, { ok: false, error_code: status, description, parameters }, headers);
    const call = this.record({
      ...exchange,
      json,
      id,
      recipients: json.chat_id ? [String(json.chat_id)] : [],
      text: json.text,
      refuse,
      confirm: () => {
        const chat = { id: Number(json.chat_id) || -1001, type: "private" };
        const result = { message_id: id, chat, date: nowInSeconds(), text: json.text };
        answer(200, { ok: true, result });
      },
      reject: () => refuse(400, "Bad Request: chat not found"),
      // Five seconds is also Telegram's answer to a request that it dropped.
      throttle: (seconds) => {
        const description = `Too Many Requests: retry after ${seconds}`;
        refuse(429, description, { retry_after: seconds }, { "retry-after": String(seconds) });
      },
      refuseLogin: () => refuse(401, "Unauthorized"),
    });

    const token = /^\/bot([^/]+)\/sendMessage$/.exec(request.url)?.[1];
    if (!token) return refuse(404, "Not Found");
    if (token !== BOT_TOKEN) return call.refuseLogin();
    if (!json.text?.trim()) return refuse(400, "Bad Request: message text is empty");
    if (json.text.length > 4096) return refuse(400, "Bad Request: message is too long");
    if (!/^(-?\d+|@\w+)$/.test(json.chat_id ?? "")) return call.reject();
    await this.behave(call);
  }

  /** An update does not name the bot, so `to` is unused. */
  reply({ id, from, text, fields }, options) {
    const { update_id, date } = this.#stamp(id);
    const person = { id: Number(from), is_bot: false, first_name: "Ada" };
    const chat = privateChat(from);
    const message = { message_id: update_id, from: person, chat, date, text, ...fields };
    return this.update({ update_id, message }, options);
  }

  /** `status` is "kicked" when the person blocks the bot, and "member" when they unblock it. */
  membership({ id, from, status, fields }, options) {
    const { update_id, date } = this.#stamp(id);
    const my_chat_member = {
      chat: privateChat(from),
      date,
      old_chat_member: { status: status === "kicked" ? "member" : "kicked" },
      new_chat_member: { status },
      ...fields,
    };
    return this.update({ update_id, my_chat_member }, options);
  }

  update(update, { forged } = {}) {
    return {
      search: "",
      headers: {
        "content-type": "application/json",
        "x-telegram-bot-api-secret-token": forged ? "another-secret" : WEBHOOK_SECRET,
      },
      body: Buffer.from(JSON.stringify(update)),
    };
  }

  /** Telegram's ids are numbers. The same `id` gives the same update again, as a retry would. */
  #stamp(id) {
    if (!this.#stamps.has(id)) {
      this.#stamps.set(id, { update_id: this.#stamps.size + 1, date: nowInSeconds() });
    }
    return this.#stamps.get(id);
  }
}

const privateChat = (id) => ({ id: Number(id), type: "private" });
