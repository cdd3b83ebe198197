import { termsOf } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { InputError } from "../support/input-error.ts";
import { hashSecret, maskSecret, randomBase62 } from "../support/secrets.ts";

export interface Credential {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

export type StoredCredential = Row<"credentials">;

/** What a credential is for and where it came from. None of it ever changes but by rotation. */
type Traits = Pick<StoredCredential, "name" | "permissions" | "minted_by" | "detached">;

export const DEFAULT_TRAITS: Traits = {
  name: "Untitled key",
  permissions: null,
  minted_by: null,
  detached: 0,
};

/** One that was rotated out has its revocation ahead of it. */
export const standsAt = (
  { revoked_at_ms }: Pick<StoredCredential, "revoked_at_ms">,
  nowMs: number,
) => revoked_at_ms === null || nowMs < revoked_at_ms;

/** The secret is in the result and nowhere else. */
export function issueCredential(tx: Transaction, accountId: number, traits = DEFAULT_TRAITS) {
  const credential: Credential = {
    accessKeyId: `ak_${randomBase62(20)}`,
    secretAccessKey: traits.minted_by ? `bbx_live_${randomBase62(32)}` : `sk_${randomBase62(40)}`,
  };
  const stored: StoredCredential = {
    id: credential.accessKeyId,
    account_id: accountId,
    secret_hash: hashSecret(credential.secretAccessKey),
    masked_secret: maskSecret(credential.secretAccessKey),
    ...traits,
    created_at_ms: tx.nowMs,
    revoked_at_ms: null,
  };
  tx.insert("credentials", stored);
  return { credential, stored };
}

/** One more, if the account's plan allows it. */
export async function addCredential(tx: Transaction, accountId: number, traits = DEFAULT_TRAITS) {
  const lasting = (await listCredentials(tx, accountId, tx.nowMs)).filter(
    (row) => row.revoked_at_ms === null,
  );
  const limit = termsOf(tx.account(accountId)).credentials;
  if (lasting.length >= limit) {
    throw new InputError(
      `This account's plan allows it ${limit} credential${limit > 1 ? "s" : ""}. Revoke or rotate one.`,
    );
  }
  return issueCredential(tx, accountId, traits);
}

/** What it minted goes too, so that a leaked secret leaves no heirs. Gives the ids that it revoked. */
export function revokeCredential(
  db: Database,
  { id, account_id }: Pick<StoredCredential, "id" | "account_id">,
) {
  return db.transaction([account_id], async (tx) => {
    const standing = await listCredentials(tx, account_id, tx.nowMs);
    const revoked = standing.filter((row) => row.id === id);
    for (const parent of revoked) {
      tx.update("credentials", { id: parent.id, revoked_at_ms: tx.nowMs });
      revoked.push(...standing.filter((row) => row.minted_by === parent.id && !row.detached));
    }
    return revoked.map((row) => row.id);
  });
}

/** Issues its successor, which takes over what it minted. The old secret works for `graceMs` more. */
export function rotateCredential(
  db: Database,
  { id, account_id }: StoredCredential,
  graceMs: number,
) {
  return db.transaction([account_id], async (tx) => {
    const standing = await listCredentials(tx, account_id, tx.nowMs);
    const old = standing.find((row) => row.id === id && row.revoked_at_ms === null);
    if (!old) throw new InputError("That credential has been revoked or rotated already.");
    const { name, permissions, minted_by, detached } = old;
    const { credential } = issueCredential(tx, account_id, {
      name,
      permissions,
      minted_by,
      detached,
    });
    const heirs = standing.filter((row) => row.minted_by === id);
    for (const heir of heirs) {
      tx.update("credentials", { id: heir.id, minted_by: credential.accessKeyId });
    }
    const oldEndsAtMs = tx.nowMs + graceMs;
    tx.update("credentials", { id, revoked_at_ms: oldEndsAtMs });
    return { credential, oldEndsAtMs, heirs: heirs.map((heir) => heir.id) };
  });
}

/** Those that stand, oldest first. */
export function listCredentials(
  reader: Reader,
  accountId: number,
  nowMs: number,
): Promise<StoredCredential[]> {
  return reader.all(
    query
      .selectFrom("credentials")
      .selectAll()
      .where("account_id", "=", accountId)
      .where((row) => row("revoked_at_ms", "is", null).or("revoked_at_ms", ">", nowMs))
      .orderBy("created_at_ms"),
  );
}
