import { randomBytes } from "node:crypto";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Api, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { newId } from "../support/ids.ts";

export type Endpoint = Row<"webhook_endpoints">;

export const MAX_ENDPOINTS = 20;

interface EndpointSettings {
  readonly api: Api;
  readonly url: string;
  readonly failoverUrl?: string;
  readonly eventTypes: readonly string[];
  readonly profileId?: number;
  readonly description?: string;
}

export function addEndpoint(tx: Transaction, accountId: number, settings: EndpointSettings) {
  const endpoint: Endpoint = {
    id: newId("whk", tx.nowMs),
    account_id: accountId,
    api: settings.api,
    profile_id: settings.profileId ?? null,
    url: settings.url,
    failover_url: settings.failoverUrl ?? null,
    secret: `whsec_${randomBytes(24).toString("hex")}`,
    event_types: JSON.stringify([...new Set(settings.eventTypes)]),
    description: settings.description ?? "",
    failures_in_a_row: 0,
    disabled: 0,
    paused: 0,
    last_success_at_ms: null,
    last_error: null,
    created_at_ms: tx.nowMs,
  };
  tx.insert("webhook_endpoints", endpoint);
  return endpoint;
}

/** Adds an endpoint of the account's own, as against a profile's, or says why not. */
export function registerEndpoint(
  db: Database,
  accountId: number,
  settings: EndpointSettings,
): Promise<Endpoint | "duplicate" | "full"> {
  return db.transaction([accountId], async (tx) => {
    const own = (await listEndpoints(tx, accountId, settings.api)).filter(
      ({ profile_id }) => profile_id === null,
    );
    // Else a retry of this very call would have every event delivered twice.
    if (own.some(({ url }) => url === settings.url)) return "duplicate";
    return own.length < MAX_ENDPOINTS ? addEndpoint(tx, accountId, settings) : "full";
  });
}

/** Its log goes with it, and what was still to be delivered. */
export async function removeEndpoint(tx: Transaction, id: string): Promise<void> {
  await Promise.all([
    tx.all(query.deleteFrom("webhook_deliveries").where("endpoint_id", "=", id)),
    tx.all(query.deleteFrom("webhook_endpoints").where("id", "=", id)),
  ]);
}

/** Oldest first. Those of profiles are among them. */
export function listEndpoints(reader: Reader, accountId: number, api: Api): Promise<Endpoint[]> {
  return reader.all(
    query
      .selectFrom("webhook_endpoints")
      .selectAll()
      .where("account_id", "=", accountId)
      .where("api", "=", api)
      .orderBy("id"),
  );
}
