import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import type { Database } from "../../db/database.ts";
import { EVENT_TYPES } from "../../messages/events.ts";
import { isoTime } from "../../support/time.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import {
  DELIVERY_STATUSES,
  deliveryView,
  listDeliveries,
  replayDeliveries,
} from "../../webhooks/deliveries.ts";
import {
  type Endpoint,
  listEndpoints,
  MAX_ENDPOINTS,
  registerEndpoint,
  removeEndpoint,
} from "../../webhooks/endpoints.ts";
import { ApiError, limitReached, notFound } from "../api-error.ts";
import { among, type ById, jsonObject, pathId, queryText, text } from "../schemas.ts";
import { parseWebhookUrl } from "../validation.ts";
import { oneOf, PAGING, parsePaging } from "./fields.ts";

const EndpointBody = jsonObject({
  url: text(1, 2048),
  events: Type.Array(Type.String(among(EVENT_TYPES)), {
    minItems: 1,
    maxItems: 100,
    description: "an array of at least one event type",
  }),
});
const LogQuery = Type.Object({ ...PAGING, status: queryText() });

export function webhookRoutes(app: FastifyInstance, db: Database, guard: AddressGuard): void {
  async function find(accountId: number, id: string): Promise<Endpoint> {
    const [endpoint] = await db.rowsBy("webhook_endpoints", "id", [pathId(id)]);
    if (endpoint?.account_id !== accountId)
      throw notFound("This account has no webhook with that id.");
    return endpoint;
  }

  app.get("/webhooks", async ({ caller }) => ({
    webhooks: (await listEndpoints(db, caller.accountId, "send")).map(viewOf),
  }));

  app.post<{ Body: Static<typeof EndpointBody> }>(
    "/webhooks",
    { schema: { body: EndpointBody } },
    async ({ caller: { accountId }, body }, reply) => {
      const endpoint = await registerEndpoint(db, accountId, {
        api: "send",
        url: parseWebhookUrl("url", body.url, guard),
        eventTypes: body.events,
      });
      if (endpoint === "full") throw limitReached("webhooks", MAX_ENDPOINTS);
      if (endpoint === "duplicate") {
        throw new ApiError(
          409,
          "already_exists",
          "This account has a webhook with that URL. Delete it first.",
        );
      }
      return reply.code(201).send({ ...viewOf(endpoint), secret: endpoint.secret });
    },
  );

  app.delete<ById>("/webhooks/:id", async ({ caller: { accountId }, params }, reply) => {
    const { id } = await find(accountId, params.id);
    await db.transaction([accountId], (tx) => removeEndpoint(tx, id));
    return reply.code(204).send();
  });

  app.get<ById & { Querystring: Static<typeof LogQuery> }>(
    "/webhooks/:id/deliveries",
    { schema: { querystring: LogQuery } },
    async ({ caller, params, query }) => {
      const { id } = await find(caller.accountId, params.id);
      const status = query.status ? oneOf("status", query.status, DELIVERY_STATUSES) : undefined;
      const paging = parsePaging(query);
      const { rows, total } = await listDeliveries(db, id, status, paging);
      return { deliveries: rows.map(deliveryView), total, ...paging };
    },
  );

  app.post<ById>("/webhooks/:id/replay", async ({ caller: { accountId }, params }, reply) => {
    const endpoint = await find(accountId, params.id);
    const replayed = await db.transaction([accountId], (tx) => replayDeliveries(tx, endpoint));
    return reply.code(202).send({ replayed });
  });

  app.post<{ Params: { id: string; eventId: string } }>(
    "/webhooks/:id/deliveries/:eventId/replay",
    async ({ caller: { accountId }, params }, reply) => {
      const endpoint = await find(accountId, params.id);
      const eventId = pathId(params.eventId);
      const replayed = await db.transaction([accountId], (tx) =>
        replayDeliveries(tx, endpoint, eventId),
      );
      if (replayed === 0) throw notFound("This webhook was given no event with that id.");
      return reply.code(202).send({ replayed });
    },
  );
}

function viewOf({ id, url, event_types, profile_id, created_at_ms }: Endpoint) {
  const events: string[] = JSON.parse(event_types);
  return { id, url, events, messagingProfileId: profile_id, createdAt: isoTime(created_at_ms) };
}
