import type { BatchItem, SendClient } from "../../client/src/index.ts";
import { keyFor } from "../../client/src/index.ts";
import type { Row } from "./spool.ts";

export const MAX_CHUNK_ROWS = 1000;

/** What all of one file's sends share. */
export interface Campaign {
  readonly client: SendClient;
  /** What `--key` gave. Under one name, each recipient gets one text. */
  readonly name: string;
  readonly from: string;
  readonly type: BatchItem["type"];
  /** A trial in the sandbox must not use up the keys of the real run. */
  readonly isTrial: boolean;
}

/** Neither the row's place nor its text is in it, so no edit of the file makes a second one. */
export function keyOf({ name, isTrial }: Campaign, { recipient, generation }: Row): string {
  return `row-${keyFor(`${isTrial ? "trial" : "csv"}:${name}`, recipient)}.${generation}`;
}

export function batchOf(campaign: Campaign, rows: readonly Row[]): { messages: BatchItem[] } {
  const { from, type } = campaign;
  return {
    messages: rows.map((row) => ({
      from,
      type,
      to: row.recipient,
      body: row.body,
      idempotencyKey: keyOf(campaign, row),
    })),
  };
}

export const unsent = (rows: readonly Row[]): Row[] =>
  rows.filter((row) => row.outcome === "not_sent");
