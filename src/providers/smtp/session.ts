import { connect, type Socket } from "node:net";
import type { NodemailerError } from "nodemailer/lib/errors";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import { connectionOf, type Server } from "./settings.ts";
import { gateWrites } from "./write-gate.ts";

export interface Mail {
  readonly from: string;
  readonly recipients: readonly string[];
  readonly data: Buffer;
}

type Ending =
  | { readonly kind: "confirmed"; readonly reply: string }
  | { readonly kind: "failed"; readonly error: NodemailerError }
  | { readonly kind: "cut"; readonly code: "timeout" | "connection_lost" };

/** What was seen of one try to hand a mail over. */
export interface Handover {
  readonly ending: Ending;
  /** The final dot was given to the operating system. Without it no server keeps a mail. */
  readonly dotLeft: boolean;
  /** Each refused address, with the reply to its RCPT. */
  readonly refusals: ReadonlyMap<string, string>;
}

/** nodemailer notes the replies on it as they come, which is all there is after a drop. */
interface Envelope extends SMTPConnection.Envelope {
  readonly mailError?: NodemailerError;
  readonly rejectedErrors?: readonly NodemailerError[];
}

interface Call {
  readonly deadlineMs: number;
  readonly end: (ending: Ending) => void;
  /** The last bytes written. */
  tail: string;
  dotLeft: boolean;
}

const FINAL_DOT = "\r\n.\r\n";
const QUIT = Buffer.from("QUIT\r\n");
const GOODBYE_MS = 1000;

/** One connection, opened by its first mail. It carries one mail at a time. */
export class Session {
  readonly #server: Server;
  #socket: Socket | undefined;
  #smtp: SMTPConnection | undefined;
  #call: Call | undefined;

  constructor(server: Server) {
    this.#server = server;
  }

  get isOpen(): boolean {
    return this.#socket?.writable === true && this.#smtp?.destroyed === false;
  }

  /** Leaves the session open only if the mail was confirmed. */
  async send(mail: Mail, deadlineMs: number): Promise<Handover> {
    const envelope: Envelope = {
      from: mail.from,
      to: [...mail.recipients],
      size: mail.data.length,
    };
    const timer = setTimeout(
      () => this.#end({ kind: "cut", code: "timeout" }),
      Math.max(1, Math.ceil(deadlineMs - performance.now())),
    );
    const handover = await new Promise<Handover>((resolve) => {
      const call: Call = {
        deadlineMs,
        end: (ending) => resolve({ ending, dotLeft: call.dotLeft, refusals: refusalsOf(envelope) }),
        tail: "",
        dotLeft: false,
      };
      this.#call = call;
      this.#whenReady((smtp) =>
        smtp.send(envelope, mail.data, (error, info) =>
          this.#end(
            error ? { kind: "failed", error } : { kind: "confirmed", reply: info.response },
          ),
        ),
      );
    });
    clearTimeout(timer);

    const { ending, dotLeft } = handover;
    if (ending.kind === "cut" || performance.now() >= deadlineMs) this.destroy();
    else if (ending.kind === "failed" || !dotLeft) this.quit();
    return handover;
  }

  quit(): void {
    if (this.isOpen) {
      this.#smtp?.quit();
      this.#smtp?.close();
    } else {
      this.destroy();
    }
  }

  destroy(): void {
    this.#end({ kind: "cut", code: "connection_lost" });
    this.#socket?.destroy();
    this.#smtp?.close();
  }

  #whenReady(proceed: (smtp: SMTPConnection) => void): void {
    if (this.#smtp) {
      proceed(this.#smtp);
      return;
    }
    const { host, port, login } = this.#server;
    // Our own socket, so that the name resolves as it does for other programs and a call that
    // times out while connecting has something to destroy.
    const socket = connect({ host, port, noDelay: true });
    const smtp = new SMTPConnection({
      ...connectionOf(this.#server),
      connection: socket,
      socketCloseTimeout: GOODBYE_MS,
    });
    this.#socket = socket;
    this.#smtp = smtp;
    gateWrites(smtp, (bytes) => this.#mayWrite(bytes));

    const fail = (error: NodemailerError) => this.#end({ kind: "failed", error });
    // nodemailer may give its reason just after the close, in the same turn.
    const lose = () => queueMicrotask(() => this.#end({ kind: "cut", code: "connection_lost" }));
    smtp.on("error", fail).on("end", lose);
    socket.on("error", fail).on("close", lose);
    socket.once("connect", () =>
      smtp.connect((error) => {
        if (error) fail(error);
        else if (!login) proceed(smtp);
        else smtp.login({ ...login }, (refusal) => (refusal ? fail(refusal) : proceed(smtp)));
      }),
    );
  }

  #mayWrite(bytes: Buffer): boolean {
    const call = this.#call;
    // What is left of a mail must not follow the report that it was not sent.
    if (!call) return bytes.equals(QUIT);
    // A node that was frozen may get here before its timer fires.
    if (performance.now() >= call.deadlineMs) {
      this.#end({ kind: "cut", code: "timeout" });
      return false;
    }
    const last = bytes.subarray(-FINAL_DOT.length).toString("latin1");
    call.tail = (call.tail + last).slice(-FINAL_DOT.length);
    call.dotLeft ||= call.tail === FINAL_DOT;
    return true;
  }

  #end(ending: Ending): void {
    this.#call?.end(ending);
    this.#call = undefined;
  }
}

function refusalsOf({ mailError, rejectedErrors = [] }: Envelope): Map<string, string> {
  // Pipelined RCPTs all fail after a refused MAIL, which says nothing about their addresses.
  if (mailError) return new Map();
  return new Map(rejectedErrors.map(({ recipient = "", response = "" }) => [recipient, response]));
}
