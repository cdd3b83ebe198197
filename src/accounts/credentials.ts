import { hash, randomInt } from "node:crypto";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { maskSecret } from "../support/masks.ts";

export interface Credential {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

/** Who is calling. */
export interface Caller {
  readonly credentialId: string;
  readonly accountId: number;
}

export type StoredCredential = Row<"credentials">;

export const DEFAULT_CREDENTIAL_NAME = "Untitled key";

/** How a credential that was asked for through the inbox API came about. */
export type Minting = Pick<StoredCredential, "name" | "minted_by" | "detached">;

/** The secret is in the result and nowhere else. */
export function issueCredential(tx: Transaction, accountId: number, minting?: Minting) {
  const [prefix, length] = minting ? ["bbx_live_", 32] : ["sk_", 40];
  const credential: Credential = {
    accessKeyId: `ak_${randomBase62(20)}`,
    secretAccessKey: prefix + randomBase62(length),
  };
  const stored: StoredCredential = {
    id: credential.accessKeyId,
    account_id: accountId,
    secret_hash: hashSecret(credential.secretAccessKey),
    masked_secret: maskSecret(credential.secretAccessKey),
    ...(minting ?? { name: DEFAULT_CREDENTIAL_NAME, minted_by: null, detached: 0 }),
    created_at_ms: tx.nowMs,
    revoked_at_ms: null,
  };
  tx.insert("credentials", stored);
  return { credential, stored };
}

export function createCredential(db: Database, accountId: number): Promise<Credential> {
  return db.transaction([accountId], (tx) => issueCredential(tx, accountId).credential);
}

/** What it minted goes too, so that a leaked secret leaves no heirs. Gives the ids that it revoked. */
export function revokeCredential(
  db: Database,
  { id, account_id }: Pick<StoredCredential, "id" | "account_id">,
) {
  return db.transaction([account_id], async (tx) => {
    const standing = await listCredentials(tx, account_id);
    const revoked = standing.filter((row) => row.id === id);
    for (const parent of revoked) {
      tx.update("credentials", { id: parent.id, revoked_at_ms: tx.nowMs });
      revoked.push(...standing.filter((row) => row.minted_by === parent.id && !row.detached));
    }
    return revoked.map((row) => row.id);
  });
}

/** Those that stand, oldest first. */
export function listCredentials(reader: Reader, accountId: number): Promise<StoredCredential[]> {
  return reader.all(
    query
      .selectFrom("credentials")
      .selectAll()
      .where("account_id", "=", accountId)
      .where("revoked_at_ms", "is", null)
      .orderBy("created_at_ms"),
  );
}

/** Which of the callers' credentials still stand. */
export async function loadUnrevoked(reader: Reader, callers: readonly Caller[]) {
  const ids = callers.map((caller) => caller.credentialId);
  const rows = await reader.rowsBy("credentials", "id", ids, ["id", "revoked_at_ms"]);
  return new Set(rows.filter((row) => row.revoked_at_ms === null).map((row) => row.id));
}

export class Authenticator {
  readonly #reader: Reader;
  readonly #callersBySecret = new Map<string, Caller>();

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  async verify(secret: string): Promise<Caller | undefined> {
    const [row] = await this.#reader.rowsBy("credentials", "secret_hash", [hashSecret(secret)]);
    if (row?.revoked_at_ms === null) {
      this.#callersBySecret.set(secret, { credentialId: row.id, accountId: row.account_id });
    } else {
      this.#callersBySecret.delete(secret);
    }
    return this.recall(secret);
  }

  /**
   * Answers from memory, so it misses a revocation. It is for writes, which check
   * `loadUnrevoked` in their transaction and so need no read of their own.
   */
  recall(secret: string): Caller | undefined {
    return this.#callersBySecret.get(secret);
  }
}

// Secrets are at least 190 random bits, so a slow password hash would add nothing.
function hashSecret(secret: string): string {
  return hash("sha256", secret, "base64url");
}

function randomBase62(length: number): string {
  const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
}
