// This API calls a credential a key.
import type { FastifyInstance } from "fastify";
import Type, { type Static } from "typebox";
import {
  DEFAULT_CREDENTIAL_NAME,
  issueCredential,
  listCredentials,
  revokeCredential,
  type StoredCredential,
} from "../../accounts/credentials.ts";
import type { Database } from "../../db/database.ts";
import { isoTime } from "../../support/time.ts";
import { limitReached } from "../api-error.ts";
import { unauthorized } from "../auth.ts";
import { type ById, flag, optionalText, pathId } from "../schemas.ts";
import { assertOneLine } from "../validation.ts";
import { noSuch } from "./errors.ts";

const MAX_KEYS = 1000;

// Every field has a default, so no body at all will do.
const KeyBody = Type.Object(
  { name: optionalText(0, 255), detach: flag() },
  { nullable: true, description: "a JSON object" },
);

export function apiKeyRoutes(app: FastifyInstance, db: Database): void {
  app.get("/keys", async ({ caller }) => ({
    items: (await listCredentials(db, caller.accountId)).map(viewOf),
  }));

  app.post<{ Body: Static<typeof KeyBody> | undefined }>(
    "/keys",
    { schema: { body: KeyBody } },
    async ({ caller, body }, reply) => {
      const { accountId, credentialId: minted_by } = caller;
      const name = body?.name?.trim() || DEFAULT_CREDENTIAL_NAME;
      assertOneLine("name", name);
      const { credential, stored } = await db.transaction([accountId], async (tx) => {
        const standing = await listCredentials(tx, accountId);
        // A key that was revoked a moment ago must not leave an heir behind.
        if (!standing.some(({ id }) => id === minted_by)) throw unauthorized();
        if (standing.length >= MAX_KEYS) throw limitReached("keys", MAX_KEYS);
        return issueCredential(tx, accountId, { name, minted_by, detached: body?.detach ? 1 : 0 });
      });
      return reply.code(201).send({ ...viewOf(stored), key: credential.secretAccessKey });
    },
  );

  app.delete<ById>("/keys/:id", async ({ caller, params }, reply) => {
    const [credential] = await db.rowsBy("credentials", "id", [pathId(params.id)]);
    if (credential?.account_id !== caller.accountId) throw noSuch("key");
    await revokeCredential(db, credential);
    return reply.code(204).send();
  });
}

function viewOf({ id, name, masked_secret, created_at_ms, minted_by }: StoredCredential) {
  return { id, name, masked: masked_secret, created: isoTime(created_at_ms), minted_by };
}
