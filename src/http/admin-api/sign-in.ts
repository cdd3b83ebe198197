// Who is calling the admin API: a program with a bearer token, or a browser with a session.
import { parseCookie, stringifySetCookie } from "cookie";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Static } from "typebox";
import { closeSession, openSession, SESSION_MS, tokenOfSession } from "../../admin/sessions.ts";
import { type AdminToken, findToken } from "../../admin/tokens.ts";
import type { Database } from "../../db/database.ts";
import { deploymentIdOf } from "../../operations/doctor.ts";
import { SECOND_MS } from "../../support/clock.ts";
import { ApiError } from "../api-error.ts";
import { BEARER } from "../auth.ts";
import { jsonObject, text } from "../schemas.ts";

/** No form can set it, and no other origin's script may, as no route allows CORS. */
const DASHBOARD_HEADER = "x-sendonce-dashboard";

const SignInBody = jsonObject({ token: text(1, 320) });

/** Cookies ignore ports, so two servers on one host would sign each other out. */
const cookieNameOf = (db: Database) =>
  `sendonce-${deploymentIdOf(db).replace(/\W/g, "").slice(0, 8)}`;

const sessionIn = (db: Database, { headers }: FastifyRequest) =>
  parseCookie(headers.cookie ?? "")[cookieNameOf(db)];

export async function tokenOf(db: Database, request: FastifyRequest): Promise<AdminToken> {
  const bearer = BEARER(request.headers);
  const session = bearer ? undefined : sessionIn(db, request);
  if (session) assertFromDashboard(request);
  const token = await (bearer
    ? findToken(db, bearer.secret)
    : session && tokenOfSession(db, session));
  if (token) return token;
  const message =
    "Authorization must be Bearer and an admin token. `sendonce token create NAME` makes one.";
  throw new ApiError(401, "unauthorized", message);
}

/** A browser sends the cookie along whoever asks, and SameSite lets sibling hosts and ports through. */
function assertFromDashboard({ method, headers }: FastifyRequest): void {
  const isOwnPage = ["same-origin", "none"].includes(headers["sec-fetch-site"] ?? "none");
  if (isOwnPage && (method !== "POST" || DASHBOARD_HEADER in headers)) return;
  throw new ApiError(403, "forbidden", "This request did not come from the dashboard.");
}

const whoIs = ({ name, read_only }: AdminToken) => ({ name, readOnly: read_only === 1 });

export async function sessionRoutes(app: FastifyInstance, { db }: { readonly db: Database }) {
  // With no Path it goes to /admin alone, wherever a proxy has put that.
  const cookie = ({ headers }: FastifyRequest, value: string, ms: number) =>
    stringifySetCookie({
      name: cookieNameOf(db),
      value,
      maxAge: ms / SECOND_MS,
      httpOnly: true,
      sameSite: "strict",
      secure: headers.origin?.startsWith("https:"),
    });
  app.addHook("onRequest", async (request, reply) => {
    reply.header("cache-control", "no-store");
    assertFromDashboard(request);
  });

  app.get("/admin/session", async (request) => {
    const session = sessionIn(db, request);
    const token = session && (await tokenOfSession(db, session));
    return { operator: token ? whoIs(token) : null };
  });

  app.post<{ Body: Static<typeof SignInBody> }>(
    "/admin/session",
    { schema: { body: SignInBody } },
    async (request, reply) => {
      // People paste the whole line that the command printed, or the whole link.
      const token = await findToken(db, /adm_[A-Za-z0-9]+/.exec(request.body.token)?.[0] ?? "");
      if (!token)
        throw new ApiError(
          401,
          "unauthorized",
          "That is not an admin token, or it has expired or been revoked.",
        );
      reply.header("set-cookie", cookie(request, await openSession(db, token), SESSION_MS));
      return { operator: whoIs(token) };
    },
  );

  app.delete("/admin/session", async (request, reply) => {
    const session = sessionIn(db, request);
    if (session) await closeSession(db, session);
    reply.header("set-cookie", cookie(request, "", 0));
    return { operator: null };
  });
}
