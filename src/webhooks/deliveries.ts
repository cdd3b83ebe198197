import { sql } from "kysely";
import type { Operation } from "../db/group-commit.ts";
import { type Paging, readPage } from "../db/paging.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { MINUTE_MS } from "../support/clock.ts";
import { isoTime } from "../support/time.ts";
import type { Endpoint } from "./endpoints.ts";
import type { PostResult } from "./poster.ts";
import { DELIVERY_DUE } from "./subscribers.ts";

export type Delivery = Row<"webhook_deliveries">;
export const DELIVERY_STATUSES: readonly Delivery["status"][] = ["pending", "delivered", "failed"];

export type Try = PostResult & { readonly atMs: number; readonly failover?: true };

/** A claim only puts a delivery off. If its node dies, it falls due again: events may repeat. */
export const CLAIM_MS = MINUTE_MS;

// A literal, so that the partial index matches.
const PENDING = sql.lit("pending" as const);

export function findDueEndpoints(reader: Reader, nowMs: number) {
  const firstDue = query
    .selectFrom("webhook_deliveries")
    .select("due_at_ms")
    .where("status", "=", PENDING)
    .where("endpoint_id", "=", sql.ref<string>("webhook_endpoints.id"))
    .orderBy("due_at_ms")
    .limit(1);
  return reader.all(
    query
      .selectFrom("webhook_endpoints")
      .select(["id", "account_id"])
      .where("paused", "=", 0)
      .where(firstDue, "<=", nowMs),
  );
}

interface ClaimRequest {
  readonly endpoint: Pick<Endpoint, "id" | "account_id">;
  readonly limit: number;
}

interface Claim {
  /** Undefined if it has been deleted. */
  readonly endpoint: Endpoint | undefined;
  readonly deliveries: readonly Delivery[];
}

/** A node has at most one of these running for each endpoint. */
export const claimDeliveries: Operation<ClaimRequest, Claim[], Claim> = {
  accountsOf: ({ endpoint }) => [endpoint.account_id],

  load: (reader, requests) =>
    Promise.all(
      requests.map(async ({ endpoint: { id }, limit }) => {
        const head = query
          .selectFrom("webhook_deliveries")
          .selectAll()
          .where("status", "=", PENDING)
          .where("endpoint_id", "=", id)
          .orderBy("due_at_ms")
          .orderBy("event_id")
          .limit(limit);
        const [[endpoint], deliveries] = await Promise.all([
          reader.rowsBy("webhook_endpoints", "id", [id]),
          reader.all(head),
        ]);
        return { endpoint, deliveries };
      }),
    ),

  apply: (tx, _, heads) =>
    heads.map(({ endpoint, deliveries: head }) => {
      const deliveries = endpoint?.paused
        ? []
        : head.filter((delivery) => delivery.due_at_ms <= tx.nowMs);
      for (const { endpoint_id, event_id } of deliveries) {
        tx.update("webhook_deliveries", { endpoint_id, event_id, due_at_ms: tx.nowMs + CLAIM_MS });
      }
      return { endpoint, deliveries };
    }),
};

/** Newest first. */
export function listDeliveries(
  reader: Reader,
  endpointId: string,
  status: Delivery["status"] | undefined,
  paging: Paging,
) {
  const all = query
    .selectFrom("webhook_deliveries")
    .selectAll()
    .where("endpoint_id", "=", endpointId)
    .orderBy("event_id", "desc");
  return readPage(reader, status ? all.where("status", "=", status) : all, paging);
}

/** Starts one event's schedule again, or that of every event not yet delivered. Gives how many. */
export async function replayDeliveries(
  tx: Transaction,
  endpoint: Endpoint,
  eventId?: string,
): Promise<number> {
  const restart = query
    .updateTable("webhook_deliveries")
    .set({ status: "pending", due_at_ms: tx.nowMs, failures: 0 })
    .where("endpoint_id", "=", endpoint.id)
    .returning("failures");
  const replayed = await tx.all(
    eventId === undefined
      ? restart.where("status", "<>", "delivered")
      : restart.where("event_id", "=", eventId),
  );
  tx.announce(DELIVERY_DUE, endpoint);
  return replayed.length;
}

export function deliveryView({ event_id, event_type, status, due_at_ms, tries, body }: Delivery) {
  return {
    eventId: event_id,
    type: event_type,
    status: status.toUpperCase(),
    nextTryAt: status === "pending" ? isoTime(due_at_ms) : null,
    tries: (JSON.parse(tries) as Try[]).map(({ atMs, ...result }) => ({
      at: isoTime(atMs),
      ...result,
    })),
    event: JSON.parse(body) as object,
  };
}
