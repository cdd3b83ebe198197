import { POSTGRES_VARIABLE, providePostgres } from "./postgres-server.ts";

export default async function setUp(project) {
  const postgres = await providePostgres();
  if (postgres) {
    project.provide("postgresUrl", postgres.url);
    return () => postgres.stop();
  }
  const missing = `PostgreSQL is not installed, and ${POSTGRES_VARIABLE} names no server.`;
  if (process.env.CI) throw new Error(`${missing} Under CI its tests must run.`);
  return () => console.warn(`\n${missing} Its tests were SKIPPED.\n`);
}
