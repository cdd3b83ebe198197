import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { request } from "undici";
import { onTestFinished } from "vitest";
import { listen } from "./ports.ts";

/**
 * Stands in front of a test's own nodes. `handle` is given each request's `path`, `forward()`,
 * which may be called any number of times, `answer(forwarded)` and `cut()`.
 */
export async function startHttpProxy(nodes, handle) {
  let turn = 0;
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const {
      method,
      url: path,
      headers: { connection: _, ...headers },
    } = incoming;
    await handle({
      path,
      async forward() {
        const answer = await request(nodes[turn++ % nodes.length].url + path, {
          method,
          headers,
          body,
        });
        return { ...answer, body: await answer.body.text() };
      },
      answer: ({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body),
      cut: () => response.destroy(),
    });
  });
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}
