import type { Database } from "../db/database.ts";
import type { Reader } from "../db/reader.ts";
import { indexBy } from "../support/collections.ts";
import { hashSecret } from "../support/secrets.ts";
import { standsAt } from "./credentials.ts";
import { type Grant, grantOf } from "./permissions.ts";

/** Who is calling. */
export interface Caller {
  readonly credentialId: string;
  readonly accountId: number;
  readonly grant: Grant;
}

/** Stands in for a credential when the operator sends from the sandbox. */
export const OPERATOR = "operator";

/** Gives the test of whether a caller's credential still stands. */
export async function loadStanding(reader: Reader, callers: readonly Caller[]) {
  const ids = callers.map((caller) => caller.credentialId);
  const rows = indexBy(
    await reader.rowsBy("credentials", "id", ids, ["id", "revoked_at_ms"]),
    ({ id }) => id,
  );
  return ({ credentialId }: Caller, nowMs: number): boolean => {
    const row = rows.get(credentialId);
    return row ? standsAt(row, nowMs) : credentialId === OPERATOR;
  };
}

export class Authenticator {
  readonly #db: Database;
  readonly #callersBySecret = new Map<string, Caller>();

  constructor(db: Database) {
    this.#db = db;
  }

  async verify(secret: string): Promise<Caller | undefined> {
    const [row] = await this.#db.rowsBy("credentials", "secret_hash", [hashSecret(secret)]);
    if (row && (row.revoked_at_ms === null || standsAt(row, await this.#db.nowMs()))) {
      this.#callersBySecret.set(secret, {
        credentialId: row.id,
        accountId: row.account_id,
        grant: grantOf(row),
      });
    } else {
      this.#callersBySecret.delete(secret);
    }
    return this.recall(secret);
  }

  /**
   * Answers from memory, so it misses a revocation. It is for writes, which check `loadStanding`
   * in their transaction and so need no read of their own.
   */
  recall(secret: string): Caller | undefined {
    return this.#callersBySecret.get(secret);
  }
}
