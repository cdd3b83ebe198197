import { hash } from "node:crypto";
import { PgBoss } from "pg-boss";

async function connect(connectionString) {
  const boss = await new PgBoss({ connectionString, max: 16 }).on("error", console.error).start();
  await boss.createQueue("texts", { retryLimit: 8, retryBackoff: true });
  return boss;
}

export async function openQueue(url) {
  const boss = await connect(url);
  return {
    // A job's id must be a UUID, and one that is taken is dropped.
    async accept(key, { body }) {
      const id = hash("md5", key).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
      return { messageId: id, isNew: (await boss.send("texts", body, { id })) !== null };
    },
  };
}

export async function work(url, concurrency, send) {
  const boss = await connect(url);
  const polling = {
    localConcurrency: 4,
    batchSize: concurrency / 4,
    burstWhenBatchFull: true,
    pollingIntervalSeconds: 0.5,
  };
  await boss.work("texts", polling, async (jobs) => {
    await Promise.all(jobs.map((job) => send(job.data)));
  });
  return boss;
}
