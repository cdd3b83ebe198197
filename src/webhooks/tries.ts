import type { Operation } from "../db/group-commit.ts";
import type { Transaction } from "../db/transaction.ts";
import { HOUR_MS, MINUTE_MS } from "../support/clock.ts";
import { indexBy } from "../support/collections.ts";
import type { Delivery, Try } from "./deliveries.ts";
import type { Endpoint } from "./endpoints.ts";
import { FORMATS } from "./formats.ts";
import { describeFailure, type PostResult, succeeded } from "./poster.ts";

const RETRY_DELAYS_MS = [
  MINUTE_MS,
  5 * MINUTE_MS,
  30 * MINUTE_MS,
  2 * HOUR_MS,
  12 * HOUR_MS,
  24 * HOUR_MS,
];
const TRIES_KEPT = 30;

interface Tried {
  readonly endpoint: Endpoint;
  readonly delivery: Delivery;
  /** The endpoint's result, and then its failover's if that was needed. */
  readonly results: readonly [PostResult, ...PostResult[]];
}

export const recordTries: Operation<Tried, Map<string, Endpoint>, Delivery["status"]> = {
  accountsOf: ({ endpoint }) => [endpoint.account_id],

  async load(reader, inputs) {
    const ids = inputs.map(({ endpoint }) => endpoint.id);
    return indexBy(await reader.rowsBy("webhook_endpoints", "id", ids), ({ id }) => id);
  },

  apply: (tx, inputs, endpoints) =>
    inputs.map((tried) => {
      const status = record(tx, tried);
      const endpoint = endpoints.get(tried.endpoint.id);
      if (endpoint) noteHealth(tx, endpoint, tried, status);
      return status;
    }),
};

function record(tx: Transaction, { endpoint, delivery, results }: Tried): Delivery["status"] {
  const { endpoint_id, event_id, failures, tries } = delivery;
  const added = results.map(
    (result, index): Try => ({ ...result, atMs: tx.nowMs, failover: index > 0 || undefined }),
  );
  const isDelivered = results.some(succeeded);
  const isTurnedDown =
    "status" in results[0] && results[0].status === FORMATS[endpoint.api].finalStatus;
  const delayMs = isTurnedDown ? undefined : RETRY_DELAYS_MS[failures];
  const status = isDelivered ? "delivered" : delayMs ? "pending" : "failed";
  tx.update("webhook_deliveries", {
    endpoint_id,
    event_id,
    status,
    due_at_ms: tx.nowMs + (delayMs ?? 0),
    failures: isDelivered ? failures : failures + 1,
    tries: JSON.stringify([...JSON.parse(tries), ...added].slice(-TRIES_KEPT)),
  });
  return status;
}

function noteHealth(tx: Transaction, endpoint: Endpoint, tried: Tried, status: Delivery["status"]) {
  if (status === "delivered") {
    Object.assign(endpoint, {
      failures_in_a_row: 0,
      last_success_at_ms: tx.nowMs,
      last_error: null,
    });
  } else {
    endpoint.last_error = describeFailure(tried.results[0]);
  }
  if (status === "failed") {
    endpoint.failures_in_a_row += 1;
    // A receiver that turns events down is alive. Only one that has failed for hours is dropped.
    const hasRunOut = tried.delivery.failures >= RETRY_DELAYS_MS.length;
    const { disablesAfter = Number.POSITIVE_INFINITY } = FORMATS[endpoint.api];
    if (hasRunOut && endpoint.failures_in_a_row >= disablesAfter) endpoint.disabled = 1;
  }
  tx.update("webhook_endpoints", endpoint);
}
