import type { FastifyInstance, RouteOptions } from "fastify";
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
  let page: string | undefined;
  const describe = () => (document ??= describeApi(routes));
  const headers = pageHeaders({ style: STYLE });

  app.get("/openapi.json", describe);
  app.get("/docs", (_, reply) => {
    page ??= renderReference(describe());
    return reply.headers(headers).send(page);
  });
}
