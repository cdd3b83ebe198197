// Runs one worker script after another, each as if the thread were its own. See reuse-threads.ts.
import { syncBuiltinESMExports } from "node:module";
import threads from "node:worker_threads";

const { parentPort } = threads;
let runs = 0;

parentPort.on("message", async ({ url, workerData, port, transferList }) => {
  Object.assign(threads, { workerData, parentPort: port });
  syncBuiltinESMExports();
  port.once("close", () => {
    for (const other of transferList) other.close();
    parentPort.postMessage("ended");
  });
  // A new URL runs the script afresh. If it throws, the thread ends, as its own would.
  await import(`${url}?${runs++}`);
});
