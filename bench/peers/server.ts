// The stack that a team would assemble instead: Fastify in front of a job queue.
import Fastify from "fastify";
import { Pool } from "undici";

const { QUEUE, STORE_URL, PROVIDER_URL, PORT = 0, CONCURRENCY, TIMEOUT_MS } = process.env;

const provider = new Pool(PROVIDER_URL, { headersTimeout: Number(TIMEOUT_MS) });
/** Throws if the call is worth another try. */
async function send({ from, to, body }) {
  const answer = await provider.request({
    method: "POST",
    path: "/main/Messages.json",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: String(new URLSearchParams({ From: from, To: to, Body: body })),
  });
  await answer.body.dump();
  const { statusCode } = answer;
  if (statusCode >= 300 && statusCode !== 400) throw new Error(`HTTP ${statusCode}`);
}

const { openQueue, work } = await import(`./${QUEUE}.ts`);
const queue = await openQueue(STORE_URL);
// With none, it only accepts.
const worker = CONCURRENCY && (await work(STORE_URL, Number(CONCURRENCY), send));

let accepted = 0;
const app = Fastify();
app.post("/messaging/send", async (request, reply) => {
  const { messageId, isNew } = await queue.accept(request.headers["idempotency-key"], request);
  if (isNew) accepted += 1;
  reply.code(202);
  return { messageId };
});
app.get("/accepted", async () => accepted);
app.get("/backlog", () => queue.backlog());
app.setErrorHandler(({ code }, _, reply) =>
  code === "REQUEST_IN_PROGRESS"
    ? reply.code(409).send({ code: "in_progress" })
    : reply.code(503).send({ code }),
);

process.on("SIGTERM", () => Promise.all([app.close(), worker?.stop()]).then(() => process.exit()));
console.log(`It is listening on ${await app.listen({ host: "127.0.0.1", port: Number(PORT) })}`);
