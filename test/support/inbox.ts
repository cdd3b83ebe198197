import { randomUUID } from "node:crypto";
import { request } from "undici";
import { FakeSmtp } from "../fakes/smtp.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";
import { Client, EMAIL, SENDER } from "./client.ts";
import { MINUTE } from "./helpers.ts";
import { startReceiver } from "./receiver.ts";
import { PUBLIC_URL, startWithAccount } from "./system.ts";

export const ADA = "ada@example.org";
export const PHONE = "+37255550134";
export const PUSH = { recipient_email: ADA, subject: "Your order", body: "It is on its way." };
export const BY_SMS = { channels: ["sms"], recipient_phone: PHONE };
export const BY_WHATSAPP = {
  channels: ["whatsapp"],
  recipient_phone: PHONE,
  whatsapp_opt_in: { source: "checkout" },
  reference: "#1042",
  order_status: "shipped",
};
/** In place of the default two seconds, which a slow machine could let pass by itself. */
export const DELAY = MINUTE;

/** Calls the inbox API with a bearer secret. Like the vendor's clients, it keys every POST. */
export class InboxClient {
  constructor(secret, nodes) {
    this.secret = secret;
    this.client = new Client({}, nodes);
  }

  request(method, path, content, options = {}) {
    const headers = { authorization: `Bearer ${this.secret}`, ...options.headers };
    const key = method === "POST" ? randomUUID() : undefined;
    return this.client.request(method, `/api/v1${path}`, content, { key, ...options, headers });
  }

  post(path, content, options) {
    return this.request("POST", path, content, options);
  }

  /** The answer's body, which must be a success. */
  async read(path) {
    return bodyOf(await this.request("GET", path));
  }

  async do(path, content, options) {
    return bodyOf(await this.post(path, content, options));
  }

  push(content, options) {
    return this.do("/messages", { ...PUSH, ...content }, options);
  }

  async delivery(id) {
    return (await this.read(`/messages/${id}`)).delivery;
  }

  async count() {
    return (await this.read("/messages?limit=100")).items.length;
  }

  /** A receiver of these events, or of all. */
  async subscribe(event_types = []) {
    const receiver = await startReceiver();
    const { id, secret } = await this.do("/webhook-endpoints", { url: receiver.url, event_types });
    return Object.assign(receiver, { id, secret });
  }
}

function bodyOf({ status, body, text }) {
  if (status >= 300) throw new Error(`The call got ${status}: ${text}`);
  return body;
}

export const errorOf = ({ status, body }) => [status, body.error_code];

/** A system whose account `acme` has real senders for SMS (`twilio`), `mail` and `whatsapp`. */
export async function startInbox({ Mail = FakeSmtp, inbox, ...options } = {}) {
  const others = { mail: Mail, whatsapp: FakeWhatsApp };
  const { system, twilio, acme } = await startWithAccount({ others, ...options });
  await acme.addSender(EMAIL.from, ["mail"], "email");
  await acme.addSender(SENDER, ["whatsapp"], "whatsapp");
  await acme.set({ inbox: { nudgeDelayMs: DELAY, ...inbox } });
  const clientOf = ({ credential }) => new InboxClient(credential.secretAccessKey, system.nodes);
  const { mail, whatsapp } = system;
  const api = clientOf(acme);

  /** Fetches a link as a scanner or a form would, with no browser. */
  async function visit(link, options) {
    const url = link.replace(PUBLIC_URL, system.nodes.at(-1).url);
    const { statusCode: status, headers, body } = await request(url, options);
    return { status, headers, text: await body.text() };
  }

  return {
    system,
    acme,
    api,
    twilio,
    mail,
    whatsapp,
    visit,
    /** Pushes, and lets its nudges go. */
    async nudge(content, options) {
      const result = await api.push(content, options);
      await system.pass(DELAY);
      return result;
    },
    /** Does what the page's script does once it has been seen. */
    open: (link, id, revision = 1) =>
      visit(`${link}/opened?update=${id}&revision=${revision}`, { method: "POST" }),
    async stranger() {
      return clientOf(await system.account({ name: "other", sender: "+14155550199" }));
    },
    whatsAppReceipt: (outcome, call = whatsapp.calls.at(-1)) =>
      system.callBack(whatsapp.receipt(call, outcome), "whatsapp"),
    whatsAppReply: (text, from = PHONE) =>
      system.callBack(
        whatsapp.reply({ id: `wamid.${randomUUID()}`, from, to: SENDER, text }),
        "whatsapp",
      ),
  };
}

/** The sign-in link in what a fake provider received. */
export const linkIn = ({ text }) => /https?:\S+\/inbox\/\w+/.exec(text)[0];
