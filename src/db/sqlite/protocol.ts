import type { MessagePort } from "node:worker_threads";
import type { DatabaseFault, Statement } from "../engine.ts";

export interface SqliteStatement extends Statement {
  /** Its values are bound to `?`, and not to `$1`, `$2`… */
  readonly isPositional?: boolean;
  /** It finds or adds idempotency keys, so `KeyIndex` must be up to date. */
  readonly usesKeys?: boolean;
  /** The hashes of the keys that it appends, in order. */
  readonly addsKeys?: readonly string[];
}

export interface WorkerOptions {
  readonly path: string;
  readonly role: "writer" | "reader";
}

export interface WorkerData extends WorkerOptions {
  readonly replies: MessagePort;
}

export type WorkerRequest = readonly SqliteStatement[] | "abandon" | "close";

/** Arrays cross to another thread in half the time that objects take. `columns` is JSON. */
export type Result = readonly [columns: string, rows: readonly unknown[][]] | null;

export type WorkerReply =
  | { readonly results: readonly Result[] }
  | { readonly fault: DatabaseFault; readonly message: string };

export const BEGIN = "begin immediate";
export const COMMIT = "commit";
/** A function in SQL that gives the row id for a hash that `KeyIndex` has only in memory. */
export const UNINDEXED_KEY = "unindexed_key";
