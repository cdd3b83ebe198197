// A test opens some five SQLite connections, each on a thread, and starting those threads took
// longer than all else in it. So a thread whose script has ended is kept, and runs the next one.
import { EventEmitter } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { setImmediate } from "node:timers/promises";
import threads from "node:worker_threads";

const HOST = new URL("./thread-host.js", import.meta.url);
const { Worker, MessageChannel } = threads;
const idle = [];

class ReusedWorker extends EventEmitter {
  static reuses = true;
  #port;

  constructor(url, { workerData, transferList }) {
    super();
    const thread = idle.pop() ?? new Worker(HOST);
    const { port1, port2: port } = new MessageChannel();
    this.#port = port1;
    thread.postMessage({ url: String(url), workerData, port, transferList }, [
      port,
      ...transferList,
    ]);
    thread.on("error", (error) => this.emit("error", error));
    thread.on("exit", (status) => this.emit("exit", status));
    thread.once("message", async () => {
      // A whole turn of the event loop, so that its last words on other ports arrive first.
      await setImmediate();
      await setImmediate();
      idle.push(thread.removeAllListeners("error").removeAllListeners("exit"));
      this.emit("exit", 0);
    });
  }

  postMessage(message) {
    this.#port.postMessage(message);
  }
}

// This file runs again before each file of tests.
if (!Worker.reuses) {
  threads.Worker = new Proxy(ReusedWorker, {
    construct: (_, [url, options]) =>
      new (String(url).includes("/sqlite/") ? ReusedWorker : Worker)(url, options),
  });
  syncBuiltinESMExports();
}
