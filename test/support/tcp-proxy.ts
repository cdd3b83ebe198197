import { connect, createServer } from "node:net";
import { listen } from "./ports.ts";

/** Stands between a client and a test's own server, so that the link can fail. */
export async function startProxy(targetUrl) {
  const target = new URL(targetUrl);
  const sockets = new Set();
  const proxy = {
    url: "",
    isDown: false,
    /** Given what a client sends, may return "drop request" or "drop answer" to cut that link. */
    intercept: (_text) => undefined,
    cutAll() {
      for (const socket of sockets) socket.destroy();
    },
    stop() {
      server.close();
      proxy.cutAll();
    },
  };

  const server = createServer({ noDelay: true }, (client) => {
    if (proxy.isDown) return client.destroy();
    const upstream = connect({ host: target.hostname, port: target.port || 5432, noDelay: true });
    let dropsAnswer = false;
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket) && other.end());
    }
    client.on("data", (chunk) => {
      const verdict = proxy.intercept(chunk.toString("latin1"), client);
      if (verdict === "drop request") return client.destroy();
      if (verdict === "drop answer") dropsAnswer = true;
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      if (!dropsAnswer) client.write(chunk);
      else if (/COMMIT|HTTP/.test(chunk.toString("latin1"))) client.destroy();
    });
  });

  const port = await listen(server);
  proxy.url = Object.assign(new URL(targetUrl), { hostname: "127.0.0.1", port }).href;
  return proxy;
}
