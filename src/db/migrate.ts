import { InputError } from "../support/input-error.ts";
import { MIGRATIONS } from "./migrations.ts";
import { query } from "./query.ts";
import type { Reader } from "./reader.ts";
import type { Transaction } from "./transaction.ts";

interface Migratable extends Reader {
  transaction(accountIds: readonly number[], run: (tx: Transaction) => unknown): Promise<unknown>;
}

/** Applies the missing migrations in one transaction. Nodes that start together take turns. */
export async function migrate(
  db: Migratable,
  { create, asItIs }: { readonly create: boolean; readonly asItIs?: boolean },
): Promise<void> {
  const version = await schemaVersion(db);
  if (version === MIGRATIONS.length) return;
  if (version === 0 && !create) {
    throw new InputError(
      "--database: it holds no Sendonce data. Check the name, or start with `sendonce serve` or `sendonce account create`.",
    );
  }
  if (asItIs)
    throw new InputError(
      "--database: it is from an older release. Back it up with that one, so that you can go back.",
    );
  await db.transaction([], async (tx) => {
    await tx.lockShared();
    let applied = await schemaVersion(tx);
    for (const migration of MIGRATIONS.slice(applied)) {
      for (const sql of migration(tx.dialect)) await tx.run({ sql });
      tx.insert("sendonce_migrations", { version: ++applied });
    }
  });
}

async function schemaVersion(reader: Reader): Promise<number> {
  const tables = await reader.run(reader.dialect.tables);
  if (!tables.some((table) => table.name === "sendonce_migrations")) return 0;
  const applied = await reader.all(query.selectFrom("sendonce_migrations").select("version"));
  const version = Math.max(0, ...applied.map((row) => row.version));
  if (version > MIGRATIONS.length) {
    throw new InputError(
      `--database: its schema is version ${version}, and this release of Sendonce knows only up to ${MIGRATIONS.length}. Upgrade Sendonce.`,
    );
  }
  return version;
}
