import { sql } from "kysely";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import { AFTER_ALL_IDS } from "../support/ids.ts";
import { NotFoundError } from "../support/input-error.ts";
import { timeOrNull } from "../support/time.ts";
import { type Delivery, deliveryView, replayDeliveries } from "../webhooks/deliveries.ts";
import type { Endpoint } from "../webhooks/endpoints.ts";
import { DELIVERY_DUE } from "../webhooks/subscribers.ts";
import type { Admin, OfAccount } from "./admin.ts";
import { accountNames } from "./insight.ts";

const PAGE_SIZE = 50;
/** A dead endpoint may have millions waiting, and the exact number changes nothing. */
const MAX_COUNTED = 1000;

interface OfEndpoint {
  readonly id: string;
}

export async function list({ db }: Admin, { account }: Partial<OfAccount>) {
  const accounts = await accountNames(db, account);
  const endpoints = await db.rowsBy("webhook_endpoints", "account_id", accounts.keys());
  const webhooks = [];
  for (const endpoint of endpoints.sort((a, b) => (a.id < b.id ? -1 : 1))) {
    const {
      id,
      account_id,
      api,
      url,
      event_types,
      disabled,
      paused,
      last_error,
      last_success_at_ms,
    } = endpoint;
    webhooks.push({
      ...{ id, account: accounts.get(account_id) ?? "", api, url },
      events: JSON.parse(event_types) as string[],
      disabled: disabled === 1,
      paused: paused === 1,
      lastError: last_error,
      lastSuccessAt: timeOrNull(last_success_at_ms),
      pending: await countUpTo(db, id, "pending"),
      failed: await countUpTo(db, id, "failed"),
    });
  }
  return { webhooks, maxCounted: MAX_COUNTED };
}

const having = (endpointId: string, status: Delivery["status"] | undefined) => {
  const all = query.selectFrom("webhook_deliveries").where("endpoint_id", "=", endpointId);
  // A literal, so that a partial index matches.
  return status ? all.where("status", "=", sql.lit(status)) : all;
};

async function countUpTo(
  reader: Reader,
  endpointId: string,
  status: Delivery["status"],
): Promise<number> {
  const some = having(endpointId, status).select("event_id").limit(MAX_COUNTED);
  return (
    (await reader.first(sql<{ count: number }>`select count(*) as count from ${some} counted`))
      ?.count ?? 0
  );
}

/** Newest first. */
export async function deliveries(
  { db }: Admin,
  {
    id,
    status,
    before = AFTER_ALL_IDS,
  }: OfEndpoint & { status?: Delivery["status"]; before?: string },
) {
  await find(db, id);
  const rows = await db.all(
    having(id, status)
      .selectAll()
      .where("event_id", "<", before)
      .orderBy("event_id", "desc")
      .limit(PAGE_SIZE),
  );
  return {
    deliveries: rows.map((row) => ({ ...deliveryView(row), subjectId: row.subject_id })),
    next: rows[PAGE_SIZE - 1]?.event_id ?? null,
  };
}

/** One event, or all that are not delivered. */
export async function replay({ db }: Admin, { id, eventId }: OfEndpoint & { eventId?: string }) {
  const endpoint = await find(db, id);
  const replayed = await db.transaction([endpoint.account_id], (tx) =>
    replayDeliveries(tx, endpoint, eventId),
  );
  if (eventId !== undefined && replayed === 0)
    throw new NotFoundError("This webhook was given no event with that id.");
  return { replayed };
}

export const setPaused =
  (paused: boolean) =>
  async ({ db }: Admin, { id }: OfEndpoint) => {
    const endpoint = await find(db, id);
    await db.transaction([endpoint.account_id], (tx) => {
      tx.update("webhook_endpoints", { id, paused: paused ? 1 : 0 });
      tx.announce(DELIVERY_DUE, endpoint);
    });
    return { id, paused };
  };

async function find(reader: Reader, id: string): Promise<Endpoint> {
  const [endpoint] = await reader.rowsBy("webhook_endpoints", "id", [id]);
  if (endpoint) return endpoint;
  throw new NotFoundError("No webhook has that id.");
}
