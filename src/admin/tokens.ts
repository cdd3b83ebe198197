import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import { newId } from "../support/ids.ts";
import { InputError, NotFoundError } from "../support/input-error.ts";
import { hashSecret, randomBase62 } from "../support/secrets.ts";
import { isoTime } from "../support/time.ts";
import type { Admin } from "./admin.ts";

export type AdminToken = Row<"admin_tokens">;

export async function findToken(reader: Reader, secret: string): Promise<AdminToken | undefined> {
  return (await reader.rowsBy("admin_tokens", "secret_hash", [hashSecret(secret)]))[0];
}

export function create({ db }: Admin, input: { name: string; readOnly?: boolean }) {
  const name = parseLabel(input.name);
  const token = `adm_${randomBase62(40)}`;
  return db.transaction([], (tx) => {
    const row: AdminToken = {
      id: newId("tok", tx.nowMs),
      name,
      read_only: input.readOnly ? 1 : 0,
      secret_hash: hashSecret(token),
      created_at_ms: tx.nowMs,
    };
    tx.insert("admin_tokens", row);
    return { ...viewOf(row), token };
  });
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

function viewOf({ id, name, read_only, created_at_ms }: AdminToken) {
  return { id, name, readOnly: read_only === 1, createdAt: isoTime(created_at_ms) };
}
