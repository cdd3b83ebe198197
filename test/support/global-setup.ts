import { POSTGRES_VARIABLE, providePostgres } from "./postgres-server.ts";

export default async function setUp(project) {
  // No test cuts this server's power, so a sync to disk would only be a wait.
  const postgres = await providePostgres({ syncs: false });
  if (postgres) {
    project.provide("postgresUrl", postgres.url);
    return () => postgres.stop();
  }
  const missing = `PostgreSQL is not installed, and ${POSTGRES_VARIABLE} names no server.`;
  if (process.env.CI) throw new Error(`${missing} Under CI its tests must run.`);
  return () => console.warn(`\n${missing} Its tests were SKIPPED.\n`);
}
