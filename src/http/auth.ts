import type { IncomingHttpHeaders } from "node:http";
import type { onRequestHookHandler } from "fastify";
import type { Authenticator, Caller } from "../accounts/authenticator.ts";
import { allows, type Permission } from "../accounts/permissions.ts";
import { ApiError } from "./api-error.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Set before any handler of either API runs. */
    caller: Caller;
  }
}

/** Finds the secret in a request, and the id that must go with it, if the API asks for one. */
export type Scheme = (headers: IncomingHttpHeaders) => { secret: string; id?: string } | undefined;

export const ACCESS_KEY: Scheme = ({ "x-access-key-id": id, "x-secret-access-key": secret }) =>
  typeof id === "string" && typeof secret === "string" ? { id, secret } : undefined;

export const BEARER: Scheme = ({ authorization = "" }) => {
  const secret = /^bearer +(\S+)$/i.exec(authorization)?.[1];
  return secret === undefined ? undefined : { secret };
};

export function unauthorized(): ApiError {
  const message = "x-access-key-id and x-secret-access-key must hold a valid credential.";
  return new ApiError(401, "unauthorized", message);
}

export function forbidden(permission: Permission | undefined): ApiError {
  return new ApiError(403, "forbidden", `This credential lacks the permission ${permission}.`);
}

/**
 * Runs before the body is read, so a stranger costs no parsing. `fromMemory` is only for a route
 * whose own transaction checks for revocation.
 */
export function authenticate(
  authenticator: Authenticator,
  scheme: Scheme,
  { fromMemory = false } = {},
): onRequestHookHandler {
  return (request, _, done) => {
    const given = scheme(request.headers);
    if (!given) return done(unauthorized());
    const admit = (caller: Caller | undefined) => {
      if (!caller || (given.id ?? caller.credentialId) !== caller.credentialId)
        return done(unauthorized());
      const permission = request.routeOptions.config.facts?.permission;
      if (!permission || !allows(caller.grant, permission)) return done(forbidden(permission));
      request.caller = caller;
      done();
    };
    const known = fromMemory && authenticator.recall(given.secret);
    if (known) admit(known);
    else authenticator.verify(given.secret).then(admit, done);
  };
}
