import type { BatchItem, SendClient } from "../../client/src/index.ts";
import { keyFor } from "../../client/src/index.ts";
import { type AddressForm, RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { InputError } from "../support/input-error.ts";
import type { Row } from "./spool.ts";

export const MAX_CHUNK_ROWS = 1000;
const CHANNELS = ["sms", "rcs", "whatsapp", "telegram"] as const;

/** What all of one command's sends share. */
export interface Campaign {
  readonly client: SendClient;
  /** What `--key` gave. Under one name, each recipient gets one text. */
  readonly name: string;
  readonly from: string;
  readonly type: BatchItem["type"];
  /** A trial in the sandbox must not use up the keys of the real run. */
  readonly isTrial: boolean;
}

/** Asks the server whether the sender is a sandbox one. */
export async function openCampaign(
  client: SendClient,
  { key, from, type }: { key: string; from: string; type: Campaign["type"] },
): Promise<Campaign> {
  const anyone = type === "TELEGRAM" ? "1" : "+15557654321";
  const { results } = await client.previewBatch({
    messages: [{ from, type, to: anyone, body: "?" }],
  });
  return {
    client,
    name: key.trim().normalize(),
    from,
    type,
    isTrial: results[0]?.sandbox ?? false,
  };
}

/** The form of the type's recipients. */
export function formOf(type: string): AddressForm {
  const channel = CHANNELS.find((channel) => channel === type.toLowerCase());
  if (!channel) throw new InputError("--type must be SMS, RCS, WHATSAPP or TELEGRAM.");
  return RECIPIENT_ADDRESSES[channel];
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
