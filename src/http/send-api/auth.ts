import type { FastifyRequest, onRequestHookHandler } from "fastify";
import type { Authenticator, Caller, Credential } from "../../accounts/credentials.ts";
import { ApiError } from "../api-error.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Set before any of the send API's handlers run. */
    caller: Caller;
  }
}

export function unauthorized(): ApiError {
  const message = "x-access-key-id and x-secret-access-key must hold a valid credential.";
  return new ApiError(401, "unauthorized", message);
}

/**
 * Runs before the body is read, so a stranger costs no parsing. `fromMemory` is only for a route
 * whose own transaction checks for revocation.
 */
export function authenticate(
  authenticator: Authenticator,
  { fromMemory = false } = {},
): onRequestHookHandler {
  return (request, _, done) => {
    const admit = (caller: Caller | undefined) => {
      if (!caller) return done(unauthorized());
      request.caller = caller;
      done();
    };
    const credential = credentialOf(request);
    if (!credential) return admit(undefined);
    const known = fromMemory && authenticator.recall(credential);
    if (known) admit(known);
    else authenticator.verify(credential).then(admit, done);
  };
}

function credentialOf({ headers }: FastifyRequest): Credential | undefined {
  const accessKeyId = headers["x-access-key-id"];
  const secretAccessKey = headers["x-secret-access-key"];
  if (typeof accessKeyId !== "string" || typeof secretAccessKey !== "string") return undefined;
  return { accessKeyId, secretAccessKey };
}
