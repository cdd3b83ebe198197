import { openDatabase } from "../../src/db/database.ts";
import { POSTGRES_VARIABLE, providePostgres } from "./postgres-server.ts";
import { scratchDatabase } from "./scratch-database.ts";

export default async function setUp(project) {
  // No test cuts this server's power, so a sync to disk would only be a wait.
  const postgres = await providePostgres({ syncs: false });
  if (postgres) {
    project.provide("postgresUrl", postgres.url);
    // Copying the tables is quicker than making them for each test.
    const template = await migratedDatabase(postgres.url).catch((error) => {
      postgres.stop();
      throw error;
    });
    project.provide("postgresTemplate", template.name);
    return () => template.remove().finally(postgres.stop);
  }
  const missing = `PostgreSQL is not installed, and ${POSTGRES_VARIABLE} names no server.`;
  if (process.env.CI) throw new Error(`${missing} Under CI its tests must run.`);
  return () => console.warn(`\n${missing} Its tests were SKIPPED.\n`);
}

async function migratedDatabase(postgresUrl) {
  const database = await scratchDatabase(postgresUrl);
  await (await openDatabase(database.location, { create: true })).close();
  return database;
}
