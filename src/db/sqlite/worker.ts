// Serves one connection on its own thread, so that syncs and long reads never block the event loop.
import { parentPort, workerData } from "node:worker_threads";
import type { DatabaseFault } from "../engine.ts";
import { Connection } from "./connection.ts";
import {
  COMMIT,
  type SqliteStatement,
  type WorkerData,
  type WorkerReply,
  type WorkerRequest,
} from "./protocol.ts";

const { replies, ...options } = workerData as WorkerData;
const connection = new Connection(options);

parentPort?.on("message", (request: WorkerRequest) => {
  if (request === "close") {
    connection.close();
    parentPort?.close();
  } else if (request === "abandon") {
    connection.rollBack();
    replies.postMessage({ results: [] } satisfies WorkerReply);
  } else {
    replies.postMessage(runAll(request));
  }
});

function runAll(statements: readonly SqliteStatement[]): WorkerReply {
  const results = [];
  for (const statement of statements) {
    try {
      results.push(connection.run(statement));
    } catch (error) {
      const { code = "", message } = error as NodeJS.ErrnoException;
      return { fault: faultOf(code, statement), message };
    }
  }
  return { results };
}

function faultOf(code: string, { sql }: SqliteStatement): DatabaseFault {
  if (sql === COMMIT) return "commit_unknown";
  const isOutage = /^SQLITE_(BUSY|CANTOPEN|FULL|IOERR|LOCKED|NOMEM|READONLY)/.test(code);
  return isOutage ? "unavailable" : "refused";
}
