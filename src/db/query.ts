import {
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
} from "kysely";
import type { Tables } from "./tables.ts";

/**
 * Builds typed queries for `Reader.all`, and runs none itself: Kysely's own transactions wait for
 * each statement, where ours send many in one round trip. SQLite reads PostgreSQL's quoting and
 * `$1` placeholders, so one compiler serves both.
 */
export const query = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
});
