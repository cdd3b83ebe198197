import type { Database } from "../db/database.ts";
import { query } from "../db/query.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { DAY_MS } from "../support/clock.ts";
import { newId } from "../support/ids.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import { hashSecret, randomBase62 } from "../support/secrets.ts";
import { isoTime, timeOrNull } from "../support/time.ts";
import type { Admin } from "./admin.ts";

export type AdminToken = Row<"admin_tokens">;

export function findToken(db: Database, secret: string): Promise<AdminToken | undefined> {
  return unlessExpired(db, db.rowsBy("admin_tokens", "secret_hash", [hashSecret(secret)]));
}

export async function unlessExpired<Expiring extends { expires_at_ms: number | null }>(
  db: Database,
  found: Promise<Expiring[]>,
): Promise<Expiring | undefined> {
  const [row] = await found;
  return row && (row.expires_at_ms === null || row.expires_at_ms > (await db.nowMs()))
    ? row
    : undefined;
}

export function create({ db }: Admin, input: { name: string; readOnly?: boolean }) {
  const name = parseLabel(input.name);
  return db.transaction([], (tx) =>
    addToken(tx, { name, read_only: input.readOnly ? 1 : 0, expires_at_ms: null }),
  );
}

/** For a database's first start, whose output may end up in a log. So it soon expires. */
export function addFirstToken(tx: Transaction): string {
  return addToken(tx, { name: "first start", read_only: 0, expires_at_ms: tx.nowMs + DAY_MS })
    .token;
}

function addToken(
  tx: Transaction,
  traits: Pick<AdminToken, "name" | "read_only" | "expires_at_ms">,
) {
  const token = `adm_${randomBase62(40)}`;
  const row = {
    id: newId("tok", tx.nowMs),
    secret_hash: hashSecret(token),
    created_at_ms: tx.nowMs,
    ...traits,
  };
  tx.insert("admin_tokens", row);
  return { ...viewOf(row), token };
}

export async function list({ db }: Admin, _: object) {
  return {
    tokens: (await db.all(query.selectFrom("admin_tokens").selectAll().orderBy("id"))).map(viewOf),
  };
}

export async function revoke({ db }: Admin, { id }: { id: string }) {
  const removed = await db.transaction([], (tx) =>
    tx.first(query.deleteFrom("admin_tokens").where("id", "=", id.trim()).returningAll()),
  );
  if (!removed) throw new NotFoundError("No token has that id. `sendonce token list` shows them.");
  return { ...viewOf(removed), revoked: true };
}

/** A name that people will read in a terminal. */
export function parseLabel(typed: string): string {
  const label = typed.trim().normalize();
  if (/^\P{C}{1,64}$/u.test(label)) return label;
  throw new InputError("A name has 1 to 64 characters, all of them visible.");
}

function viewOf({ id, name, read_only, created_at_ms, expires_at_ms }: AdminToken) {
  return {
    id,
    name,
    readOnly: read_only === 1,
    createdAt: isoTime(created_at_ms),
    expiresAt: timeOrNull(expires_at_ms),
  };
}
