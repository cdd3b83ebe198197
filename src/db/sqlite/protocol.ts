import type { MessagePort } from "node:worker_threads";
import type { AnyRow, DatabaseFault, Statement } from "../engine.ts";

/** Runs once, with `values` as `$1`, `$2`… */
export interface PlainStatement extends Statement {
  readonly bulk?: undefined;
}

/** `values` holds many rows end to end, `width` values each, bound to `?`. */
export interface BulkStatement extends Required<Statement> {
  /** "insert": `sql` ends with VALUES and the rows follow it. "each": it runs once for each row. */
  readonly bulk: "insert" | "each";
  readonly width: number;
  /**
   * Where each row holds an idempotency key's hash. An insert tells `KeyIndex` of it. Any other
   * statement is given the key's row id in its place, and is skipped if there is none.
   */
  readonly hashAt?: number;
}

export type SqliteStatement = PlainStatement | BulkStatement;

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
