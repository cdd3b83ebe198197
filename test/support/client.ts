export const SENDER = "+14155550100";
export const RECIPIENT = "+15557654321";
export const TEXT = { from: SENDER, to: RECIPIENT, body: "Your table is ready." };

/** Calls the send API as one account. Requests go to the nodes in turn, unless one is named. */
export class Client {
  #turn = 0;

  constructor(credential, nodes) {
    this.credential = credential;
    this.nodes = nodes;
  }

  /** `content` is laid over a plain text, unless it is a string or bytes, which go as they are. */
  send(content = {}, { key, headers, node } = {}) {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    return this.#request("/messaging/send", node, {
      method: "POST",
      body: isRaw ? content : JSON.stringify({ ...TEXT, ...content }),
      headers: {
        "content-type": "application/json",
        ...(key === undefined ? {} : { "idempotency-key": key }),
        ...headers,
      },
    });
  }

  /** Sends, expects acceptance, and gives the id. */
  async accept(content, options) {
    const { status, body, text } = await this.send(content, options);
    if (status !== 202) throw new Error(`The send got ${status}: ${text}`);
    return body.messageId;
  }

  get(path, { node } = {}) {
    return this.#request(path, node, {});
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

  async #request(path, node, init) {
    const { url } = node ?? this.nodes[this.#turn++ % this.nodes.length];
    const response = await fetch(url + path, {
      ...init,
      headers: {
        "x-access-key-id": this.credential.accessKeyId,
        "x-secret-access-key": this.credential.secretAccessKey,
        ...init.headers,
      },
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      replayed: response.headers.get("idempotency-replayed") === "true",
      text,
      body: JSON.parse(text),
    };
  }
}
