// A browser holds a session in place of its token. It ends with the token, or sooner.
import type { Database } from "../db/database.ts";
import { HOUR_MS } from "../support/clock.ts";
import { hashSecret, randomBase62 } from "../support/secrets.ts";
import { type AdminToken, unlessExpired } from "./tokens.ts";

export const SESSION_MS = 12 * HOUR_MS;

/** Gives the secret for its cookie. */
export async function openSession(db: Database, token: AdminToken): Promise<string> {
  const secret = randomBase62(40);
  await db.transaction([], (tx) =>
    tx.insert("admin_sessions", {
      id: hashSecret(secret),
      token_id: token.id,
      expires_at_ms: tx.nowMs + SESSION_MS,
    }),
  );
  return secret;
}

export async function tokenOfSession(
  db: Database,
  secret: string,
): Promise<AdminToken | undefined> {
  const session = await unlessExpired(db, db.rowsBy("admin_sessions", "id", [hashSecret(secret)]));
  return session && unlessExpired(db, db.rowsBy("admin_tokens", "id", [session.token_id]));
}

export function closeSession(db: Database, secret: string): Promise<void> {
  return db.transaction([], (tx) => tx.deleteBy("admin_sessions", "id", [hashSecret(secret)]));
}
