import type { FastifyInstance } from "fastify";
import type { Permission } from "../accounts/permissions.ts";

/** What a route needs and gives, beside the schemas that it validates with. */
export interface RouteFacts {
  /** The operation's id in the reference, and its method in the client. */
  readonly id: string;
  readonly permission: Permission;
  readonly summary: string;
  readonly key?: "optional" | "required";
  /** The status of success, and its body if it has one. */
  readonly answer: readonly [status: number, schema?: object];
  /** For a route that validates these by itself. */
  readonly body?: object;
  readonly query?: object;
}

/** By method and path, like `POST /messaging/send`. */
export type RouteTable = Readonly<Record<string, RouteFacts>>;

declare module "fastify" {
  interface FastifyContextConfig {
    facts?: RouteFacts;
  }
}

/** A route that is not in the table stops the server's start, so none lacks a permission. */
export function applyRouteTable(app: FastifyInstance, table: RouteTable): void {
  app.addHook("onRoute", (route) => {
    const name = `${route.method === "HEAD" ? "GET" : route.method} ${route.routePath}`;
    const facts = table[name];
    if (!facts) throw new Error(`${name} is not in its API's table of routes`);
    route.config = { ...route.config, facts };
  });
}
