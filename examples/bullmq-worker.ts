// A BullMQ worker that may run any job any number of times, and texts each customer once.
import { Queue, UnrecoverableError, Worker } from "bullmq";
import { keyFor, SendClient, SendonceError, type SendRequest } from "sendonce-client";

interface Text {
  readonly idempotencyKey: string;
  readonly message: SendRequest;
}

const connection = { url: process.env.REDIS_URL };
const sendonce = new SendClient({
  url: process.env.SENDONCE_URL,
  accessKeyId: process.env.SENDONCE_ACCESS_KEY_ID,
  secretAccessKey: process.env.SENDONCE_SECRET_ACCESS_KEY,
  retries: 0, // BullMQ does the retrying.
});

const worker = new Worker<Text>(
  "texts",
  async ({ data: { message, idempotencyKey } }) => {
    try {
      return await sendonce.send(message, { idempotencyKey });
    } catch (error) {
      const isFinal = error instanceof SendonceError && error.remedy !== "retry";
      throw isFinal ? new UnrecoverableError(`${error.code}: ${error.message}`) : error;
    }
  },
  { connection, concurrency: 16 },
);

// The key and the text are fixed when the job is made, so every try sends the same.
const to = process.argv[2] ?? "+15557654321";
const queue = new Queue<Text>("texts", { connection });
const finished = Promise.withResolvers<string>();
worker.on("completed", (job, { messageId }) =>
  finished.resolve(`Accepted as ${messageId} on try ${job.attemptsMade}.`),
);
worker.on(
  "failed",
  (job, error) => job?.finishedOn && finished.resolve(`Gave up: ${error.message}`),
);
await queue.add(
  "shipped",
  {
    idempotencyKey: keyFor("order-1042-shipped", to),
    message: { from: "+15551234567", to, body: "Order 1042 has shipped." },
  },
  { attempts: 12, backoff: { type: "exponential", delay: 250, jitter: 1 } },
);

console.log(await finished.promise);
await Promise.all([worker.close(), queue.close()]);
