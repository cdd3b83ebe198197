import type { Socket } from "node:net";
import type SMTPConnection from "nodemailer/lib/smtp-connection";

type MayWrite = (bytes: Buffer) => boolean;

/**
 * Asks before each of a connection's writes, and destroys its socket at the first no. nodemailer
 * has no hook for this, and its errors are the same for a drop at MAIL and one after the dot.
 */
export function gateWrites(connection: SMTPConnection, mayWrite: MayWrite): void {
  let current = connection._socket;
  // TLS puts a new socket in this property, and writes to it before any callback of ours runs.
  Object.defineProperty(connection, "_socket", {
    get: () => current,
    set(socket: Socket) {
      current = socket;
      gate(socket, mayWrite);
    },
  });
}

// Below the stream's own buffer, where a dot could otherwise wait behind a slow body.
function gate(socket: Socket, mayWrite: MayWrite): void {
  const { _write, _writev } = socket;
  socket._write = (bytes: Buffer, encoding, done) => {
    if (mayWrite(bytes)) _write.call(socket, bytes, encoding, done);
    else done(new Error("The call is over."));
  };
  socket._writev = (writes, done) => {
    if (writes.every(({ chunk }) => mayWrite(chunk))) _writev?.call(socket, writes, done);
    else done(new Error("The call is over."));
  };
}
