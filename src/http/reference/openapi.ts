import type { RouteOptions } from "fastify";
import manifest from "../../../package.json" with { type: "json" };
import { InboxApiError, InboxApiEvent } from "../inbox-api/answers.ts";
import type { RouteFacts } from "../route-table.ts";
import { SendApiError, SendApiEvent } from "../send-api/answers.ts";
import { Components, type Schema } from "./components.ts";

const APIS = {
  send: {
    name: "Send API",
    description:
      "Sends one message at a time, or a batch. A key is optional, lasts 90 days, and stores refusals as well as successes.",
    security: [{ accessKeyId: [], secretAccessKey: [] }],
    error: SendApiError,
    advice:
      "After a timeout, a 5xx or `idempotency_in_progress`, retry with the same key and body. A 402, 422, 429 or `plan_restricted` is stored under the key and sent nothing: fix the cause, and use a new key. For any other, keep the key.",
  },
  inbox: {
    name: "Inbox API",
    description:
      "Puts an update in the recipient's hosted inbox, and nudges them. A key lasts 24 hours, belongs to one route, and stores only successes.",
    security: [{ secret: [] }],
    error: InboxApiError,
    advice:
      "After a timeout, a 429, a 5xx or `idempotency.request_in_progress`, retry with the same key and body. No error uses a key up.",
  },
  admin: {
    name: "Admin API",
    description:
      "What the commands and the dashboard do. A route that is named after a `sendonce` command answers with that command's JSON.",
    security: [{ adminToken: [] }],
    error: SendApiError,
    advice: "A refusal.",
  },
};

const SECURITY_SCHEMES = {
  accessKeyId: { type: "apiKey", in: "header", name: "x-access-key-id" },
  secretAccessKey: { type: "apiKey", in: "header", name: "x-secret-access-key" },
  secret: { type: "http", scheme: "bearer", description: "A credential's secret" },
  adminToken: { type: "http", scheme: "bearer", description: "An admin token" },
};

const REPLAYED = {
  "Idempotency-Replayed": {
    description: "Present when the answer is the one stored under the key.",
    schema: { type: "string", enum: ["true"] },
  },
};

export type OpenApi = ReturnType<typeof describeApi>;
export type Operation = ReturnType<typeof operationOf>;

/** The routes of the three APIs, from the schemas that they validate with and their tables. */
export function describeApi(routes: readonly RouteOptions[]) {
  const components = new Components();
  const paths: Record<string, Record<string, Operation>> = {};
  for (const route of routes) {
    const facts = route.config?.facts ?? adminFactsOf(route.url);
    if (!facts || route.method === "HEAD") continue;
    const path = route.url.replace(/:(\w+)/g, "{$1}");
    const method = String(route.method).toLowerCase();
    paths[path] = { ...paths[path], [method]: operationOf(route, facts, components) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Sendonce", version: manifest.version, description: manifest.description },
    // Relative to this document, so it holds behind a proxy that adds a prefix.
    servers: [{ url: "." }],
    tags: Object.values(APIS).map(({ name, description }) => ({ name, description })),
    paths,
    webhooks: {
      sendApiEvent: webhookOf(APIS.send.name, "Blocx-Signature", components.publish(SendApiEvent)),
      inboxApiEvent: webhookOf(
        APIS.inbox.name,
        "X-BeaconBox-Signature",
        components.publish(InboxApiEvent),
      ),
    },
    components: { schemas: components.schemas, securitySchemes: SECURITY_SCHEMES },
  };
}

type Facts = Omit<RouteFacts, "permission"> & Partial<RouteFacts>;

function adminFactsOf(url: string): Facts | undefined {
  if (!url.startsWith("/admin/") || url === "/admin/session") return undefined;
  const id = url.slice(1).replace(/\W(\w)/g, (_, letter) => letter.toUpperCase());
  return { id, summary: url.split("/").slice(2).join(" "), answer: [200] };
}

const asJson = (schema: Schema) => ({ "application/json": { schema } });

function operationOf({ url, schema }: RouteOptions, facts: Facts, components: Components) {
  const {
    id,
    summary,
    permission,
    key,
    answer: [status, answer],
  } = facts;
  const api = APIS[url.startsWith("/api/v1/") ? "inbox" : permission ? "send" : "admin"];
  const body: Schema | undefined = facts.body ?? schema?.body ?? undefined;
  const query: Schema = facts.query ?? schema?.querystring ?? {};
  const noun = id.replace(/^(create|update)/, "").replace(/^./, (letter) => letter.toUpperCase());
  const bodySchema =
    body && (permission ? components.publishAs(`${noun}Request`, body) : components.publish(body));
  return {
    operationId: id,
    tags: [api.name],
    summary,
    description: permission && `Needs the permission \`${permission}\`.`,
    security: api.security,
    parameters: [
      ...[...url.matchAll(/:(\w+)/g)].map(([, name = ""]) => parameter("path", name, true)),
      ...Object.entries(query.properties ?? {}).map(([name, field]) =>
        parameter(
          "query",
          name,
          query.required?.includes(name) ?? false,
          components.publish(field),
        ),
      ),
      ...(key ? [parameter("header", "Idempotency-Key", key === "required", KEY)] : []),
    ],
    requestBody: bodySchema && { required: !body.nullable, content: asJson(bodySchema) },
    responses: {
      [status]: {
        description: "Done.",
        headers: key && REPLAYED,
        content: answer && asJson(components.publish(answer)),
      },
      default: { description: api.advice, content: asJson(components.publish(api.error)) },
    } as Record<
      string,
      { description: string; headers?: object; content?: ReturnType<typeof asJson> }
    >,
  };
}

const KEY = {
  type: "string",
  description: "One for each intended message, and the same on every retry.",
};

function parameter(
  place: string,
  name: string,
  required: boolean,
  schema: Schema = { type: "string" },
) {
  return { name, in: place, required, description: schema.description, schema };
}

function webhookOf(tag: string, header: string, event: Schema) {
  const description =
    "`t=SECONDS,v1=HEX`: the HMAC-SHA256 of `SECONDS.BODY` under the whole secret.";
  return {
    post: {
      tags: [tag],
      summary: "An event, posted to your webhook at least once",
      parameters: [parameter("header", header, true, { type: "string", description })],
      requestBody: { required: true, content: asJson(event) },
      responses: { "2XX": { description: "Taken. Answer within 10 s." } },
    },
  };
}
