// Servers that answer as a provider or a webhook's receiver would, and only count. The tests' fakes
// check and keep every call, which would take the cores from the server under test.
import { createServer } from "node:net";
import { listen } from "../test/support/ports.ts";

/** Holds the id where each of the HTTP providers puts it. */
const ANSWER = JSON.stringify({
  sid: "SM00000000000000000000000000000000",
  id: "1",
  data: { id: "1" },
  messages: [{ id: "1" }],
  ok: true,
  result: { message_id: 1 },
});

/** One that `holds` never confirms, so the queue grows. */
export async function startSink({ smtp = false, holds = false } = {}) {
  const sockets = new Set();
  const sink = { url: "", received: 0, lastAtMs: 0, onReceive() {}, stop };
  const server = (smtp ? smtpServer : httpServer)(() => {
    sink.received += 1;
    sink.lastAtMs = performance.now();
    sink.onReceive();
    return !holds;
  });
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  sink.url = `${smtp ? "smtp" : "http"}://127.0.0.1:${await listen(server)}`;
  return sink;
}

/** It reads no more of HTTP than a body's length, at a third of what `node:http` would cost. */
function httpServer(take) {
  const answer = Buffer.from(
    `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${ANSWER.length}\r\n\r\n${ANSWER}`,
  );
  return createServer({ noDelay: true }, (socket) => {
    let unread = "";
    socket.on("data", (chunk) => {
      unread += chunk.toString("latin1");
      const bodyAt = unread.indexOf("\r\n\r\n") + 4;
      if (bodyAt < 4) return;
      const length = /content-length: (\d+)/i.exec(unread.slice(0, bodyAt))?.[1] ?? 0;
      if (unread.length < bodyAt + Number(length)) return;
      unread = "";
      if (take()) socket.write(answer);
    });
  });
}

function smtpServer(take) {
  const replies = { EHLO: "250-sink\r\n250 PIPELINING\r\n", DATA: "354 Go on\r\n" };
  return createServer({ noDelay: true }, (socket) => {
    let unread = "";
    let isInMail = false;
    socket.write("220 sink\r\n");
    socket.setEncoding("latin1").on("data", (chunk) => {
      unread += chunk;
      if (isInMail) {
        unread = unread.slice(-5);
        if (unread !== "\r\n.\r\n") return;
        isInMail = false;
        if (take()) socket.write("250 Ok\r\n");
      } else {
        if (!unread.endsWith("\r\n")) return;
        const verbs = unread.match(/^[A-Z]{4}/gm);
        isInMail = verbs.includes("DATA");
        socket.write(verbs.map((verb) => replies[verb] ?? "250 Ok\r\n").join(""));
      }
      unread = "";
    });
  });
}
