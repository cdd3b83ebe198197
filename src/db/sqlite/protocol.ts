import type { MessagePort } from "node:worker_threads";
import type { AnyRow, DatabaseFault, Statement } from "../engine.ts";

export interface SqliteStatement extends Statement {
  /**
   * When set, the statement has this many `?` and runs once for each slice of `values`.
   * Otherwise it runs once, with `values` as `$1`, `$2`…
   */
  readonly width?: number;
  /**
   * When set, each slice ends with an idempotency key's hash. "add" tells `KeyIndex` of the row
   * inserted. "find" binds the hash's row id in its place, and skips a hash that is not stored.
   */
  readonly keys?: "add" | "find";
}

export interface WorkerOptions {
  readonly path: string;
  readonly role: "writer" | "reader";
}

export interface WorkerData extends WorkerOptions {
  readonly replies: MessagePort;
}

export type WorkerRequest = readonly SqliteStatement[] | "abandon" | "close";

export type WorkerReply =
  { readonly rows: AnyRow[][] } | { readonly fault: DatabaseFault; readonly message: string };

export const BEGIN = "begin immediate";
export const COMMIT = "commit";
