import { findAccount } from "../accounts/accounts.ts";
import {
  addCredential,
  DEFAULT_TRAITS,
  revokeCredential,
  rotateCredential,
  type StoredCredential,
} from "../accounts/credentials.ts";
import { grantOf, parseGrant } from "../accounts/permissions.ts";
import type { Reader } from "../db/reader.ts";
import { HOUR_MS } from "../support/clock.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import { isoTime, timeOrNull } from "../support/time.ts";
import type { Admin, OfAccount } from "./admin.ts";
import { parseLabel } from "./tokens.ts";

interface OfCredential {
  readonly accessKeyId: string;
}

export async function create(
  { db }: Admin,
  input: OfAccount & { name?: string; permissions?: readonly string[] },
) {
  if (input.permissions?.length === 0)
    throw new InputError("Name at least one permission, or leave them out for all.");
  const traits = {
    ...DEFAULT_TRAITS,
    name: parseLabel(input.name ?? DEFAULT_TRAITS.name),
    permissions: input.permissions ? JSON.stringify(parseGrant(input.permissions)) : null,
  };
  const { id } = await findAccount(db, input.account);
  return (await db.transaction([id], (tx) => addCredential(tx, id, traits))).credential;
}

export async function revoke({ db }: Admin, { accessKeyId }: OfCredential) {
  const heirs = (await revokeCredential(db, await find(db, accessKeyId))).slice(1);
  return { accessKeyId, revoked: true, heirs };
}

export async function rotate(
  { db }: Admin,
  { accessKeyId, graceMs = HOUR_MS }: OfCredential & { graceMs?: number },
) {
  const { credential, oldEndsAtMs, heirs } = await rotateCredential(
    db,
    await find(db, accessKeyId),
    graceMs,
  );
  return { ...credential, oldEndsAt: isoTime(oldEndsAtMs), heirs };
}

export function credentialView(credential: StoredCredential) {
  const { id, name, created_at_ms, revoked_at_ms } = credential;
  return {
    accessKeyId: id,
    name,
    permissions: grantOf(credential),
    createdAt: isoTime(created_at_ms),
    endsAt: timeOrNull(revoked_at_ms),
  };
}

async function find(reader: Reader, id: string): Promise<StoredCredential> {
  const [credential] = await reader.rowsBy("credentials", "id", [id.trim()]);
  if (credential) return credential;
  throw new NotFoundError("No credential has that id. `sendonce account show NAME` lists them.");
}
