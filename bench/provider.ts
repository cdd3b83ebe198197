import { createServer } from "node:http";
import { listen } from "../test/support/ports.ts";

/** Answers as Twilio does and only counts. One that `holds` never answers, so the queue grows. */
export async function startProvider({ holds }) {
  const provider = { url: "", received: 0, lastAtMs: 0, stop };
  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      provider.received += 1;
      provider.lastAtMs = performance.now();
      if (holds) return;
      const body = `{"sid":"SM${String(provider.received).padStart(32, "0")}","status":"queued"}`;
      response.writeHead(201, {
        "content-type": "application/json",
        "content-length": body.length,
      });
      response.end(body);
    });
  });
  function stop() {
    server.close().closeAllConnections();
  }
  provider.url = `http://127.0.0.1:${await listen(server)}`;
  return provider;
}
