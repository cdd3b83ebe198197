import type { FastifyInstance, RouteOptions } from "fastify";
import { JSON_TYPE } from "../json-body.ts";
import { pageHeaders } from "../page-headers.ts";
import { describeApi, type OpenApi } from "./openapi.ts";
import { renderReference } from "./page.ts";
import { STYLE } from "./style.ts";

/** Describes the routes that are added after it. */
export function referenceRoutes(app: FastifyInstance): void {
  const routes: RouteOptions[] = [];
  app.addHook("onRoute", (route) => void routes.push(route));

  // Made when first asked for, so that they cost a start nothing.
  let document: OpenApi | undefined;
  // As bytes, which all answers share: anyone may ask, and need not read.
  let json: Buffer | undefined;
  let page: Buffer | undefined;
  const describe = () => (document ??= describeApi(routes));
  const headers = pageHeaders({ style: STYLE });

  app.get("/openapi.json", (_, reply) => {
    json ??= Buffer.from(JSON.stringify(describe()));
    return reply.type(JSON_TYPE).send(json);
  });
  app.get("/docs", (_, reply) => {
    page ??= Buffer.from(renderReference(describe()));
    return reply.headers(headers).send(page);
  });
}
