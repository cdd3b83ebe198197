import { createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { FakeProvider } from "./fake-provider.ts";

export const LOGIN = { user: "mailer@example.com", password: "p@ss/wörd #1%" };

/**
 * SMTP has no receipts or replies. A call begins at the final dot, and also has `from`, `data`
 * (the raw mail), `headers` (unfolded, by lower-case name), `html`, `secure` and `answer(reply)`.
 * Its `recipients` are those that RCPT accepted. `throttle` is a 4xx, which cannot name a delay.
 */
export class FakeSmtp extends FakeProvider {
  sample = { channel: "email", from: "hello@example.com", to: "ada@example.org" };
  /** Unset it for a server that needs no login. */
  login = LOGIN;
  /** An address, and the reply to its RCPT. */
  refusals = new Map();
  dropsBeforeGreeting = false;
  greeting = "220 fake ESMTP";
  extensions = ["PIPELINING", "AUTH PLAIN"];
  /** `{ key, cert, implicit }`. Unless it is implicit, STARTTLS is offered. */
  tls;
  /** By verb: runs before the usual reply, and takes its place by answering or hanging up. */
  intercepts = {};
  connections = 0;
  /** Every command line that arrived. */
  commands = [];

  constructor() {
    const server = createServer({ noDelay: true });
    super(server);
    server.on("connection", (socket) => {
      this.connections++;
      if (this.dropsBeforeGreeting) socket.destroy();
      else new Conversation(this, socket).greet();
    });
  }

  get settings() {
    const scheme = this.tls?.implicit ? "smtps" : "smtp";
    return { type: "smtp", url: `${scheme}://127.0.0.1:${this.port}`, ...this.login };
  }
}

class Conversation {
  #fake;
  #socket;
  #unread = "";
  #greeted = false;
  #loggedIn = false;
  #envelope;
  /** The mail's lines so far, once DATA is accepted. */
  #lines;

  constructor(fake, socket) {
    this.#fake = fake;
    this.#listen(fake.tls?.implicit ? this.#secured(socket) : socket);
  }

  greet() {
    this.#say(this.#fake.greeting);
  }

  #secured(socket) {
    socket.removeAllListeners("data").on("error", () => {});
    return new TLSSocket(socket, { isServer: true, ...this.#fake.tls });
  }

  #listen(socket) {
    this.#socket = socket.on("error", () => {});
    socket.on("data", (bytes) => {
      // As lax as the worst real servers, so that a bare CR or LF would show as a new line.
      const lines = (this.#unread + bytes.toString("latin1")).split(/\r\n|\n|\r(?!$)/);
      this.#unread = lines.pop();
      for (const line of lines) {
        if (!socket.writable) return;
        if (this.#lines) this.#readMailLine(line);
        else this.#readCommand(line);
      }
    });
  }

  #say(reply) {
    if (this.#socket.writable) this.#socket.write(`${reply}\r\n`);
    if (reply.startsWith("421") || reply.startsWith("221")) this.#socket.end();
  }

  #readCommand(line) {
    this.#fake.commands.push(line);
    const verb = line.split(" ")[0].toUpperCase();
    let answered = false;
    const answer = (reply) => {
      answered = true;
      this.#say(reply);
    };
    const socket = this.#socket;
    this.#fake.intercepts[verb]?.({ socket, answer, hangUp: () => socket.end() });
    if (answered || !socket.writable) return;

    const reply = this.#obey(verb, line);
    this.#say(reply);
    if (reply.startsWith("220")) this.#listen(this.#secured(socket));
  }

  #obey(verb, line) {
    const { login, tls, extensions, refusals } = this.#fake;
    const offersTls = tls && !this.#socket.encrypted;
    const address = /^(?:MAIL FROM|RCPT TO):<([^<>\s]+@[^<>\s]+)>(?: SIZE=\d+)?$/i.exec(line)?.[1];
    switch (verb) {
      case "EHLO": {
        this.#greeted = true;
        const offers = ["fake", ...extensions, ...(offersTls ? ["STARTTLS"] : [])];
        return `${offers.map((offer) => `250-${offer}\r\n`).join("")}250 ENHANCEDSTATUSCODES`;
      }
      case "STARTTLS":
        if (!offersTls) return "502 5.5.1 Not offered";
        this.#greeted = false;
        return "220 2.0.0 Go ahead";
      case "AUTH": {
        const plain = Buffer.from(`\0${login?.user}\0${login?.password}`).toString("base64");
        this.#loggedIn = line === `AUTH PLAIN ${plain}`;
        return this.#loggedIn ? "235 2.7.0 Welcome" : "535 5.7.8 Wrong login";
      }
      case "MAIL":
        if (!this.#greeted || this.#envelope) return "503 5.5.1 Out of order";
        if (login && !this.#loggedIn) return "530 5.7.0 Log in first";
        if (!address) return "501 5.1.7 Bad sender";
        this.#envelope = { from: address, recipients: [] };
        return "250 2.1.0 Ok";
      case "RCPT":
        if (!this.#envelope) return "503 5.5.1 MAIL comes first";
        if (!address) return "501 5.1.3 Bad address";
        if (refusals.has(address)) return refusals.get(address);
        this.#envelope.recipients.push(address);
        return "250 2.1.5 Ok";
      case "DATA":
        if (!this.#envelope?.recipients.length) return "554 5.5.1 No valid recipients";
        this.#lines = [];
        return "354 End with a dot";
      case "RSET":
        this.#envelope = undefined;
        return "250 2.0.0 Ok";
      case "QUIT":
        return "221 2.0.0 Bye";
      default:
        return "500 5.5.2 No such command";
    }
  }

  #readMailLine(line) {
    if (line !== ".") return void this.#lines.push(line.replace(/^\./, ""));
    const data = `${this.#lines.join("\r\n")}\r\n`;
    const answer = (reply) => this.#say(reply);
    const queueId = `Q${this.#fake.calls.length}`;
    const call = this.#fake.record({
      ...this.#envelope,
      ...parseMail(data),
      data,
      secure: this.#socket.encrypted === true,
      socket: this.#socket,
      answer,
      confirm: () => answer(`250 2.0.0 Ok: queued as ${queueId}`),
      reject: () => answer("554 5.6.0 Content refused"),
      throttle: () => answer("451 4.7.1 Slow down"),
      refuseLogin: () => answer("530 5.7.0 Log in first"),
      hangUp: () => this.#socket.destroy(),
    });
    this.#lines = this.#envelope = undefined;
    if (call.headers.from && call.headers.date) void this.#fake.behave(call);
    else answer("550 5.6.0 From and Date are required");
  }
}

function parseMail(data) {
  const mail = parsePart(data.slice(0, -2));
  const boundary = /boundary="(.+?)"/.exec(mail.headers["content-type"])?.[1];
  const sections = boundary && mail.content.split(`--${boundary}`).slice(1, -1);
  const parts = sections ? sections.map((section) => parsePart(section.slice(2, -2))) : [mail];
  const textOf = (type) => {
    const part = parts.find(({ headers }) => headers["content-type"]?.startsWith(type));
    return part && decode(part).toString().replaceAll("\r\n", "\n");
  };
  return { headers: mail.headers, text: textOf("text/plain"), html: textOf("text/html") };
}

function parsePart(raw) {
  const [head, ...rest] = raw.split("\r\n\r\n");
  const fields = head.replace(/\r\n(?=[ \t])/g, "").split("\r\n");
  const headers = Object.fromEntries(
    fields.map((field) => [field.split(":")[0].toLowerCase(), field.replace(/^.*?:\s*/, "")]),
  );
  return { headers, content: rest.join("\r\n\r\n") };
}

function decode({ headers, content }) {
  const encoding = headers["content-transfer-encoding"];
  if (encoding === "base64") return Buffer.from(content, "base64");
  if (encoding !== "quoted-printable") return Buffer.from(content, "latin1");
  const unescaped = content.replace(/=(?:\r\n|([0-9A-F]{2}))/g, (_, hex) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : "",
  );
  return Buffer.from(unescaped, "latin1");
}
