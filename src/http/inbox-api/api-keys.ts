// This API calls a credential a key.
import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import {
  addCredential,
  DEFAULT_TRAITS,
  listCredentials,
  revokeCredential,
  type StoredCredential,
} from "../../accounts/credentials.ts";
import { covers, grantOf, PERMISSIONS, parseGrant } from "../../accounts/permissions.ts";
import type { Database } from "../../db/database.ts";
import { isoTime } from "../../support/time.ts";
import { ApiError } from "../api-error.ts";
import { unauthorized } from "../auth.ts";
import { among, type ById, flag, optionalList, optionalText, pathId } from "../schemas.ts";
import { assertOneLine } from "../validation.ts";
import { noSuch } from "./errors.ts";

// Every field has a default, so no body at all will do.
const KeyBody = Type.Object(
  {
    name: optionalText(0, 255),
    detach: flag(),
    permissions: optionalList(100, among(PERMISSIONS), "permissions"),
  },
  { nullable: true, description: "a JSON object" },
);

const beyondOwn = () =>
  new ApiError(403, "forbidden", "That key has a permission that this one lacks.");

export function apiKeyRoutes(app: FastifyInstance, db: Database): void {
  app.get("/keys", async ({ caller }) => ({
    items: (await listCredentials(db, caller.accountId, await db.nowMs())).map(viewOf),
  }));

  app.post<{ Body: Static<typeof KeyBody> | undefined }>(
    "/keys",
    { schema: { body: KeyBody } },
    async ({ caller, body }, reply) => {
      const name = body?.name?.trim() || DEFAULT_TRAITS.name;
      assertOneLine("name", name);
      const grant = body?.permissions ? parseGrant(body.permissions) : caller.grant;
      if (!covers(caller.grant, grant)) throw beyondOwn();
      const added = await db.transaction([caller.accountId], async (tx) => {
        // One that has just been revoked, or is on its way out, must not leave an heir behind.
        const [minter] = await tx.rowsBy("credentials", "id", [caller.credentialId]);
        if (minter?.revoked_at_ms !== null) throw unauthorized();
        return addCredential(tx, caller.accountId, {
          name,
          permissions: grant && JSON.stringify(grant),
          minted_by: caller.credentialId,
          detached: body?.detach ? 1 : 0,
        });
      });
      return reply
        .code(201)
        .send({ ...viewOf(added.stored), key: added.credential.secretAccessKey });
    },
  );

  app.delete<ById>("/keys/:id", async ({ caller, params }, reply) => {
    const [credential] = await db.rowsBy("credentials", "id", [pathId(params.id)]);
    if (credential?.account_id !== caller.accountId) throw noSuch("key");
    if (!covers(caller.grant, grantOf(credential))) throw beyondOwn();
    await revokeCredential(db, credential);
    return reply.code(204).send();
  });
}

function viewOf(credential: StoredCredential) {
  const { id, name, masked_secret: masked, created_at_ms, minted_by } = credential;
  return {
    id,
    name,
    masked,
    created: isoTime(created_at_ms),
    minted_by,
    permissions: grantOf(credential) ?? undefined,
  };
}
