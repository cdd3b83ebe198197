import { Logger, makeWorkerUtils, run } from "graphile-worker";

const logger = new Logger(() => () => {});

export async function openQueue(connectionString) {
  const queue = await makeWorkerUtils({ connectionString, logger, maxPoolSize: 12 });
  await queue.migrate();
  return {
    // This drops a repeat only while its job is queued. Keeping keys longer would cost it a table.
    async accept(jobKey, { body }) {
      const job = await queue.addJob("text", body, { jobKey, jobKeyMode: "unsafe_dedupe" });
      return { messageId: job.id, isNew: job.revision === 0 };
    },
  };
}

export function work(connectionString, concurrentJobs, send) {
  const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  return run({
    logger,
    noHandleSignals: true,
    taskList: { text: send },
    preset: { worker: { connectionString, concurrentJobs, ...batching } },
  });
}
