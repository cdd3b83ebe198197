import type { FastifyInstance } from "fastify";
import type { Static } from "typebox";
import { Meters } from "../../billing/meters.ts";
import type { Database } from "../../db/database.ts";
import { INBOX_EVENT_TYPES } from "../../messages/nudge-events.ts";
import { MINUTE_MS } from "../../support/clock.ts";
import { newId } from "../../support/ids.ts";
import { maskSecret } from "../../support/secrets.ts";
import { isoTime, timeOrNull } from "../../support/time.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import {
  type Endpoint,
  listEndpoints,
  MAX_ENDPOINTS,
  registerEndpoint,
  removeEndpoint,
} from "../../webhooks/endpoints.ts";
import { FORMATS } from "../../webhooks/formats.ts";
import { describeFailure, type Poster, succeeded } from "../../webhooks/poster.ts";
import { ApiError, limitReached, retryAfter } from "../api-error.ts";
import {
  among,
  type ById,
  jsonObject,
  optionalList,
  optionalText,
  pathId,
  text,
} from "../schemas.ts";
import { assertStorable, parseWebhookUrl } from "../validation.ts";
import { noSuch } from "./errors.ts";

const TESTS_A_MINUTE = 10;

const EndpointBody = jsonObject({
  url: text(1, 2048),
  event_types: optionalList(100, among(INBOX_EVENT_TYPES), "event types"),
  description: optionalText(0, 1000),
});

export function endpointRoutes(
  app: FastifyInstance,
  db: Database,
  guard: AddressGuard,
  poster: Poster,
): void {
  async function find(accountId: number, id: string): Promise<Endpoint> {
    const [endpoint] = await db.rowsBy("webhook_endpoints", "id", [pathId(id)]);
    if (endpoint?.account_id !== accountId || endpoint.api !== "inbox") throw noSuch("webhook");
    return endpoint;
  }

  app.get("/webhook-endpoints", async ({ caller }) => ({
    items: (await listEndpoints(db, caller.accountId, "inbox")).map(viewOf),
  }));

  app.post<{ Body: Static<typeof EndpointBody> }>(
    "/webhook-endpoints",
    { schema: { body: EndpointBody } },
    async ({ caller: { accountId }, body }, reply) => {
      const description = body.description ?? "";
      assertStorable("description", description);
      const endpoint = await registerEndpoint(db, accountId, {
        api: "inbox",
        url: parseWebhookUrl("url", body.url, guard),
        description,
        eventTypes: body.event_types ?? [],
      });
      if (endpoint === "full") throw limitReached("webhook endpoints", MAX_ENDPOINTS);
      if (endpoint === "duplicate") {
        throw new ApiError(
          409,
          "webhook.duplicate_url",
          "This account has an endpoint with that URL. Delete it first.",
        );
      }
      return reply.code(201).send({ ...viewOf(endpoint), secret: endpoint.secret });
    },
  );

  app.delete<ById>("/webhook-endpoints/:id", async ({ caller: { accountId }, params }, reply) => {
    const { id } = await find(accountId, params.id);
    await db.transaction([accountId], (tx) => removeEndpoint(tx, id));
    return reply.code(204).send();
  });

  app.post<ById>("/webhook-endpoints/:id/test", async ({ caller: { accountId }, params }) => {
    const endpoint = await find(accountId, params.id);
    const nowMs = await countTest(db, accountId);
    const event_id = newId("evt", nowMs);
    const body = FORMATS.inbox.envelope({ id: event_id, type: "ping", data: {} }, nowMs, "");
    const startMs = performance.now();
    const result = await poster.post(endpoint, endpoint.url, { event_id, body });
    return {
      delivered: succeeded(result),
      status_code: "status" in result ? result.status : null,
      error: succeeded(result) ? null : describeFailure(result),
      duration_ms: Math.round(performance.now() - startMs),
    };
  });
}

/** Throws if the account has made too many. Gives the time. */
async function countTest(db: Database, accountId: number): Promise<number> {
  const id = `${accountId}/webhook-tests`;
  const { nowMs, meter } = await db.transaction([accountId], async (tx) => {
    const meters = await Meters.load(tx, [id]);
    const meter = meters.window(id, MINUTE_MS, tx.nowMs);
    meters.add(tx, meter, 1);
    return { nowMs: tx.nowMs, meter };
  });
  if (meter.used < TESTS_A_MINUTE) return nowMs;
  const headers = retryAfter({ retryAtMs: meter.resets_at_ms }, nowMs);
  throw new ApiError(
    429,
    "webhook.test_rate_limited",
    `An account may make ${TESTS_A_MINUTE} tests a minute.`,
    { headers },
  );
}

function viewOf(endpoint: Endpoint) {
  return {
    id: endpoint.id,
    url: endpoint.url,
    description: endpoint.description,
    secret: maskSecret(endpoint.secret),
    event_types: JSON.parse(endpoint.event_types),
    disabled: endpoint.disabled === 1,
    consecutive_failures: endpoint.failures_in_a_row,
    created_at: isoTime(endpoint.created_at_ms),
    last_success_at: timeOrNull(endpoint.last_success_at_ms),
    last_error: endpoint.last_error,
  };
}
