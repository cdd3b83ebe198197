import { Idempotency } from "@node-idempotency/core";
import { RedisStorageAdapter } from "@node-idempotency/storage-adapter-redis";
import { Queue, Worker } from "bullmq";

export async function openQueue(url) {
  const storage = new RedisStorageAdapter({ url });
  await storage.connect();
  const idempotency = new Idempotency(storage);
  const queue = new Queue("texts", {
    connection: { url, enableOfflineQueue: false },
    defaultJobOptions: {
      attempts: 8,
      backoff: { type: "exponential", delay: 500 },
      removeOnComplete: true,
    },
  }).on("error", console.error);

  return {
    async accept(key, { method, headers, body, url: path }) {
      const request = { method, headers, body, path };
      const stored = await idempotency.onRequest(request);
      if (stored) return { messageId: stored.body, isNew: false };
      // The key is the job's id too, so that BullMQ drops a repeat as well.
      const { id } = await queue.add("text", body, { jobId: key });
      await idempotency.onResponse(request, { body: id });
      return { messageId: id, isNew: true };
    },
    backlog: () => queue.getJobCounts("waiting", "active", "delayed"),
  };
}

export function work(url, concurrency, send) {
  const worker = new Worker("texts", (job) => send(job.data), { connection: { url }, concurrency });
  worker.on("error", console.error);
  return { stop: () => worker.close() };
}
