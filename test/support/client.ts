import { request } from "undici";
import { assertDocumented } from "./reference.ts";

export const SENDER = "+14155550100";
export const RECIPIENT = "+15557654321";
export const TEXT = { from: SENDER, to: RECIPIENT, body: "Your table is ready." };
export const EMAIL = {
  from: "hello@example.com",
  to: "ada@example.org",
  subject: "Your order",
  text: "It has shipped.",
};

/** Calls the send API as one account. Requests go to the nodes in turn, unless one is named. */
export class Client {
  #turn = 0;

  constructor(credential, nodes) {
    this.credential = credential;
    this.nodes = nodes;
  }

  /** `content` is laid over a plain text, unless it is a string or bytes, which go as they are. */
  send(content = {}, options = {}) {
    return this.post(
      "/messaging/send",
      isRaw(content) ? content : { ...TEXT, ...content },
      options,
    );
  }

  email(content, options) {
    return this.post("/email/send", { ...EMAIL, ...content }, options);
  }

  /** Sends, expects acceptance, and gives the id. */
  async accept(content, options) {
    return idOf(await this.send(content, options));
  }

  async acceptEmail(content, options) {
    return idOf(await this.email(content, options));
  }

  get(path, options) {
    return this.request("GET", path, undefined, options);
  }

  post(path, content, options) {
    return this.request("POST", path, content, options);
  }

  async message(id) {
    return (await this.get(`/messaging/sends/${id}`)).body;
  }

  async statusOf(id) {
    return (await this.message(id)).status;
  }

  async count(filter = "") {
    return (await this.get(`/messaging/messages?limit=1&${filter}`)).body.total;
  }

  async request(method, path, content, { key, headers, node } = {}) {
    const { url } = node ?? this.nodes[this.#turn++ % this.nodes.length];
    const response = await request(url + path, {
      method,
      body: isRaw(content) ? content : JSON.stringify(content),
      headers: {
        "x-access-key-id": this.credential.accessKeyId,
        "x-secret-access-key": this.credential.secretAccessKey,
        ...(content === undefined ? {} : { "content-type": "application/json" }),
        ...(key === undefined ? {} : { "idempotency-key": key }),
        ...headers,
      },
    });
    const text = await response.body.text();
    const isJson = text && /json/.test(response.headers["content-type"]);
    const body = isJson ? JSON.parse(text) : undefined;
    assertDocumented(method, path, response.statusCode, body);
    return {
      status: response.statusCode,
      headers: response.headers,
      replayed: response.headers["idempotency-replayed"] === "true",
      text,
      body,
    };
  }
}

const isRaw = (content) => typeof content === "string" || Buffer.isBuffer(content);

function idOf({ status, body, text }) {
  if (status !== 202) throw new Error(`The send got ${status}: ${text}`);
  return body.messageId;
}
