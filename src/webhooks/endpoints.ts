import { randomBytes } from "node:crypto";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { newId } from "../support/ids.ts";

export type Endpoint = Row<"webhook_endpoints">;

export interface EndpointSettings {
  readonly url: string;
  readonly failoverUrl?: string;
  readonly eventTypes: readonly string[];
  readonly profileId?: number;
}

export function addEndpoint(tx: Transaction, accountId: number, settings: EndpointSettings) {
  const endpoint: Endpoint = {
    id: newId("whk", tx.nowMs),
    account_id: accountId,
    profile_id: settings.profileId ?? null,
    url: settings.url,
    failover_url: settings.failoverUrl ?? null,
    secret: `whsec_${randomBytes(24).toString("hex")}`,
    event_types: JSON.stringify(settings.eventTypes),
    created_at_ms: tx.nowMs,
  };
  tx.insert("webhook_endpoints", endpoint);
  return endpoint;
}

/** Its log goes with it, and what was still to be delivered. */
export async function removeEndpoint(tx: Transaction, id: string): Promise<void> {
  await Promise.all([
    tx.all(query.deleteFrom("webhook_deliveries").where("endpoint_id", "=", id)),
    tx.all(query.deleteFrom("webhook_endpoints").where("id", "=", id)),
  ]);
}

/** Oldest first. Those of profiles are among them. */
export function listEndpoints(reader: Reader, accountId: number): Promise<Endpoint[]> {
  return reader.all(
    query
      .selectFrom("webhook_endpoints")
      .selectAll()
      .where("account_id", "=", accountId)
      .orderBy("id"),
  );
}
