import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { EVENT_TYPES } from "../../src/messages/events.ts";
import { listen } from "./ports.ts";
import { assertDocumentedEvent } from "./reference.ts";

/** A webhook endpoint on loopback. `respond` may be replaced. */
export async function startReceiver() {
  const receiver = {
    url: "",
    /** Every POST: `{ path, headers, body, event }`. */
    posts: [],
    respond: (response, _post) => response.end(),
    get events() {
      return receiver.posts.map((post) => post.event);
    },
    get types() {
      return receiver.events.map((event) => event.type);
    },
    stop: () => void server.close().closeAllConnections(),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const post = { path: request.url, headers: request.headers, body, event: JSON.parse(body) };
    assertDocumentedEvent(post.event);
    receiver.posts.push(post);
    receiver.respond(response, post);
  });
  receiver.url = `http://127.0.0.1:${await listen(server)}/hook`;
  onTestFinished(receiver.stop);
  return receiver;
}

/** A receiver that the account has subscribed, with the endpoint's `id` and `secret`. */
export async function subscribe(client, events = EVENT_TYPES) {
  const receiver = await startReceiver();
  const { status, body, text } = await client.post("/webhooks", { url: receiver.url, events });
  if (status !== 201) throw new Error(`The webhook got ${status}: ${text}`);
  return Object.assign(receiver, { id: body.id, secret: body.secret });
}
