import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Static } from "typebox";
import { allows } from "../../accounts/permissions.ts";
import {
  DEFAULT_RULES,
  listProfiles,
  loadProfiles,
  type Profile,
  removeProfile,
  saveProfile,
} from "../../accounts/profiles.ts";
import type { Database } from "../../db/database.ts";
import type { Reader } from "../../db/reader.ts";
import type { Transaction } from "../../db/transaction.ts";
import { MESSAGE_EVENT_TYPES } from "../../messages/events.ts";
import type { AddressGuard } from "../../webhooks/address-guard.ts";
import { addEndpoint, type Endpoint, removeEndpoint } from "../../webhooks/endpoints.ts";
import { ApiError, invalid, notFound } from "../api-error.ts";
import { forbidden } from "../auth.ts";
import { type ById, pathNumber } from "../schemas.ts";
import { assertStorable, parseWebhookUrl } from "../validation.ts";
import { parsePaging } from "./fields.ts";
import { SearchQuery } from "./numbers.ts";
import { ProfileBody, parseName, parseRules, rulesView } from "./profile-body.ts";

interface Write extends ById {
  Body: ProfileBody;
}

export function profileRoutes(app: FastifyInstance, db: Database, guard: AddressGuard): void {
  const withBody = {
    schema: { body: ProfileBody },
    // Else this permission alone would lead every message's events anywhere.
    async preHandler({ caller, body }: FastifyRequest<Write>) {
      const setsWebhook = body.webhookUrl !== undefined || body.failoverUrl !== undefined;
      if (setsWebhook && !allows(caller.grant, "webhooks.write")) throw forbidden("webhooks.write");
    },
  };

  app.get<{ Querystring: Static<typeof SearchQuery> }>(
    "/messaging-profiles",
    { schema: { querystring: SearchQuery } },
    async ({ caller, query: { search = "", ...query } }) => {
      assertStorable("search", search);
      const paging = parsePaging(query);
      const { profiles, total } = await listProfiles(db, caller.accountId, search.trim(), paging);
      const endpoints = await db.rowsBy(
        "webhook_endpoints",
        "profile_id",
        profiles.map(({ id }) => id),
      );
      const views = profiles.map((one) =>
        viewOf(
          one,
          endpoints.find((e) => e.profile_id === one.id),
        ),
      );
      return { profiles: views, total, ...paging };
    },
  );

  app.get<ById>("/messaging-profiles/:id", async ({ caller, params }) => {
    const profile = await find(db, caller.accountId, params.id);
    return viewOf(profile, (await db.rowsBy("webhook_endpoints", "profile_id", [profile.id]))[0]);
  });

  app.post<Write>(
    "/messaging-profiles",
    withBody,
    async ({ caller: { accountId }, body }, reply) => {
      const profile = {
        account_id: accountId,
        name: parseName(body.name),
        rules: parseRules(body, DEFAULT_RULES),
      };
      return reply
        .code(201)
        .send(await db.transaction([accountId], (tx) => save(tx, profile, body, guard)));
    },
  );

  app.patch<Write>("/messaging-profiles/:id", withBody, ({ caller: { accountId }, params, body }) =>
    db.transaction([accountId], async (tx) => {
      const profile = await find(tx, accountId, params.id);
      const changes = {
        name: parseName(body.name ?? profile.name),
        rules: parseRules(body, profile.rules),
      };
      return save(tx, { ...profile, ...changes }, body, guard);
    }),
  );

  app.delete<ById>("/messaging-profiles/:id", async ({ caller: { accountId }, params }, reply) => {
    const profile = await find(db, accountId, params.id);
    if (await db.transaction([accountId], (tx) => removeProfile(tx, profile)))
      return reply.code(204).send();
    throw new ApiError(409, "profile_in_use", "Move this profile's numbers out of it first.");
  });
}

async function find(reader: Reader, accountId: number, id: string): Promise<Profile> {
  const [profile] = (await loadProfiles(reader, [pathNumber(id)])).values();
  if (profile?.account_id !== accountId)
    throw notFound("This account has no profile with that id.");
  return profile;
}

async function save(
  tx: Transaction,
  draft: Parameters<typeof saveProfile>[1],
  body: ProfileBody,
  guard: AddressGuard,
) {
  const profile = await saveProfile(tx, draft);
  if (!profile)
    throw new ApiError(409, "already_exists", "This account has a profile of that name.");

  const [endpoint] = await tx.rowsBy("webhook_endpoints", "profile_id", [profile.id]);
  // Absent leaves a URL as it is. Null or empty removes it.
  const urlFor = (field: "webhookUrl" | "failoverUrl", current: string | null | undefined) => {
    const typed = body[field];
    if (typed === undefined) return current ?? undefined;
    return typed ? parseWebhookUrl(field, typed, guard) : undefined;
  };
  const url = urlFor("webhookUrl", endpoint?.url);
  const failoverUrl = urlFor("failoverUrl", endpoint?.failover_url);
  if (!url) {
    if (body.failoverUrl) throw invalid("failoverUrl", "needs a webhookUrl");
    if (endpoint) await removeEndpoint(tx, endpoint.id);
    return viewOf(profile, undefined);
  }
  if (endpoint) {
    const change = { id: endpoint.id, url, failover_url: failoverUrl ?? null };
    tx.update("webhook_endpoints", change);
    return viewOf(profile, { ...endpoint, ...change });
  }
  const settings = { url, failoverUrl, eventTypes: MESSAGE_EVENT_TYPES, profileId: profile.id };
  const added = addEndpoint(tx, profile.account_id, { api: "send", ...settings });
  return { ...viewOf(profile, added), webhookSecret: added.secret };
}

function viewOf({ id, name, rules }: Profile, endpoint: Endpoint | undefined) {
  return {
    id,
    name,
    webhookId: endpoint?.id ?? null,
    webhookUrl: endpoint?.url ?? null,
    failoverUrl: endpoint?.failover_url ?? null,
    ...rulesView(rules),
  };
}
