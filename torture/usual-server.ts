// The stack that a team would assemble instead, set up as its parts' documentation advises.
import { Idempotency } from "@node-idempotency/core";
import { RedisStorageAdapter } from "@node-idempotency/storage-adapter-redis";
import { Queue, UnrecoverableError, Worker } from "bullmq";
import Fastify from "fastify";
import { Pool } from "undici";

const { PORT, REDIS_URL: url, PROVIDER_URL, CONCURRENCY, TIMEOUT_MS } = process.env;

const storage = new RedisStorageAdapter({ url });
await storage.connect();
const idempotency = new Idempotency(storage);
const defaultJobOptions = {
  attempts: 8,
  backoff: { type: "exponential", delay: 500 },
  removeOnComplete: { count: 1000 },
};
const queue = new Queue("texts", {
  connection: { url, enableOfflineQueue: false },
  defaultJobOptions,
});

const provider = new Pool(PROVIDER_URL, { headersTimeout: Number(TIMEOUT_MS) });
async function send({ data: { from, to, body } }) {
  const answer = await provider.request({
    method: "POST",
    path: "/main/Messages.json",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: String(new URLSearchParams({ From: from, To: to, Body: body })),
  });
  await answer.body.dump();
  if (answer.statusCode === 400) throw new UnrecoverableError("rejected");
  if (answer.statusCode >= 300) throw new Error(`HTTP ${answer.statusCode}`);
}
const worker = new Worker("texts", send, { connection: { url }, concurrency: Number(CONCURRENCY) });
for (const part of [queue, worker]) part.on("error", console.error);

const app = Fastify();
app.post("/messaging/send", async ({ method, headers, body, url: path }, reply) => {
  const request = { method, headers, body, path };
  const stored = await idempotency.onRequest(request);
  if (stored) return reply.code(202).send(stored.body);
  // The key is the job's id too, so that BullMQ drops a repeat as well.
  const answer = {
    messageId: (await queue.add("text", body, { jobId: headers["idempotency-key"] })).id,
  };
  await idempotency.onResponse(request, { body: answer });
  return reply.code(202).send(answer);
});
app.get("/backlog", () => queue.getJobCounts("waiting", "active", "delayed"));
app.setErrorHandler(({ code }, _, reply) =>
  code === "REQUEST_IN_PROGRESS"
    ? reply.code(409).send({ code: "in_progress" })
    : reply.code(503).send({ code }),
);

process.on("SIGTERM", () => Promise.all([app.close(), worker.close()]).then(() => process.exit()));
console.log(`It is listening on ${await app.listen({ host: "127.0.0.1", port: Number(PORT) })}`);
