import type { FastifyInstance } from "fastify";
import type { Static } from "typebox";
import { openAccount } from "../accounts/accounts.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import { DAY_MS } from "../support/clock.ts";
import { ApiError, notFound } from "./api-error.ts";
import { jsonObject, text } from "./schemas.ts";

const PLAN = "starter";

const SignUpBody = jsonObject({ name: text(1, 64) });

/** A new account can reach only the sandbox until the operator gives it a sender. */
export function signUpRoute(app: FastifyInstance, db: Database, perDay: number): void {
  app.post<{ Body: Static<typeof SignUpBody> }>(
    "/signup",
    {
      schema: { body: SignUpBody },
      onRequest: (_, __, done) =>
        done(perDay > 0 ? undefined : notFound("Sign-up is off on this server.")),
    },
    async ({ body }, reply) => {
      const created = await db.transaction([], async (tx) => {
        await tx.lockShared();
        const recent = await tx.all(
          query
            .selectFrom("accounts")
            .select("id")
            .where("plan", "=", PLAN)
            .where("created_at_ms", ">", tx.nowMs - DAY_MS),
        );
        return recent.length < perDay ? openAccount(tx, body.name, PLAN) : "full";
      });
      if (created === "full")
        throw new ApiError(429, "rate_limited", "This server takes no more sign-ups today.");
      if (!created) throw new ApiError(409, "already_exists", "That name is taken.");
      const { account, credential } = created;
      return reply.code(201).send({
        id: account.public_id,
        name: account.name,
        plan: PLAN,
        balanceMicros: account.balance_micros,
        ...credential,
      });
    },
  );
}
