import type { Reader } from "../db/reader.ts";
import { indexBy } from "../support/collections.ts";

/** Gives each id with its name, which is null once retention has removed a revoked credential. */
export async function loadCredentialNames(reader: Reader, ids: readonly (string | null)[]) {
  const known = ids.filter((id) => id !== null);
  const rows = indexBy(
    await reader.rowsBy("credentials", "id", known, ["id", "name"]),
    ({ id }) => id,
  );
  return (id: string | null) => (id === null ? null : { id, name: rows.get(id)?.name ?? null });
}
