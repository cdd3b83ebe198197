import type { AnyRow, DatabaseFault, Statement } from "../engine.ts";

export interface SqliteStatement extends Statement {
  /**
   * When set, the statement has this many `?` and runs once for each slice of `values`.
   * Otherwise it runs once, with `values` as `$1`, `$2`…
   */
  readonly width?: number;
}

export interface WorkerOptions {
  readonly path: string;
  readonly role: "writer" | "reader";
}

export type WorkerRequest = readonly SqliteStatement[] | "abandon" | "close";

export type WorkerReply =
  { readonly rows: AnyRow[][] } | { readonly fault: DatabaseFault; readonly message: string };

export const BEGIN = "begin immediate";
export const COMMIT = "commit";
