import { hash, randomInt } from "node:crypto";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { InputError } from "../support/input-error.ts";

export interface Credential {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

/** Who is calling. */
export interface Caller {
  readonly credentialId: string;
  readonly accountId: number;
}

/** The secret is in the result and nowhere else. */
export function issueCredential(tx: Transaction, accountId: number): Credential {
  const credential = {
    accessKeyId: `ak_${randomBase62(20)}`,
    secretAccessKey: `sk_${randomBase62(40)}`,
  };
  tx.insert("credentials", {
    id: credential.accessKeyId,
    account_id: accountId,
    secret_hash: hashSecret(credential.secretAccessKey),
    created_at_ms: tx.nowMs,
    revoked_at_ms: null,
  });
  return credential;
}

export function createCredential(db: Database, accountId: number): Promise<Credential> {
  return db.transaction([accountId], (tx) => issueCredential(tx, accountId));
}

export async function revokeCredential(db: Database, id: string): Promise<void> {
  const [credential] = await db.rowsBy("credentials", "id", [id]);
  if (!credential) {
    throw new InputError("No credential has that id. `sendonce account show NAME` lists them.");
  }
  if (credential.revoked_at_ms !== null) return;
  await db.transaction([credential.account_id], (tx) => {
    tx.update("credentials", { id, revoked_at_ms: tx.nowMs });
  });
}

export function listCredentials(reader: Reader, accountId: number) {
  return reader.all(
    query
      .selectFrom("credentials")
      .select(["id", "created_at_ms"])
      .where("account_id", "=", accountId)
      .where("revoked_at_ms", "is", null)
      .orderBy("created_at_ms"),
  );
}

/** Which of the callers' credentials still stand. */
export async function loadUnrevoked(reader: Reader, callers: readonly Caller[]) {
  const ids = callers.map((caller) => caller.credentialId);
  const rows = await reader.rowsBy("credentials", "id", ids);
  return new Set(rows.filter((row) => row.revoked_at_ms === null).map((row) => row.id));
}

export class Authenticator {
  readonly #reader: Reader;
  readonly #callersBySecret = new Map<string, Caller>();

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  async verify(credential: Credential): Promise<Caller | undefined> {
    const secret = credential.secretAccessKey;
    const [row] = await this.#reader.rowsBy("credentials", "secret_hash", [hashSecret(secret)]);
    if (row?.revoked_at_ms === null) {
      this.#callersBySecret.set(secret, { credentialId: row.id, accountId: row.account_id });
    } else {
      this.#callersBySecret.delete(secret);
    }
    return this.recall(credential);
  }

  /**
   * Answers from memory, so it misses a revocation. It is for writes, which check
   * `loadUnrevoked` in their transaction and so need no read of their own.
   */
  recall({ accessKeyId, secretAccessKey }: Credential): Caller | undefined {
    const caller = this.#callersBySecret.get(secretAccessKey);
    return caller?.credentialId === accessKeyId ? caller : undefined;
  }
}

// Secrets are 238 random bits, so a slow password hash would add nothing.
function hashSecret(secret: string): string {
  return hash("sha256", secret, "base64url");
}

function randomBase62(length: number): string {
  const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
}
