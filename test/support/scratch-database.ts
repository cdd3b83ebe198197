import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";

/**
 * A new database and a folder beside it. With no `postgresUrl` it is a SQLite file. It is empty,
 * unless `template` names a PostgreSQL database to copy.
 */
export async function scratchDatabase(postgresUrl, template = "default") {
  const folder = mkdtempSync(join(tmpdir(), "sendonce-"));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });

  if (!postgresUrl) {
    const location = join(folder, "sendonce.db");
    return {
      folder,
      location,
      sql: async (text) => onSqlite(location, text),
      remove: removeFolder,
    };
  }

  const name = `sendonce_${randomUUID().replaceAll("-", "")}`;
  await onPostgres(postgresUrl, `create database ${name} template ${template}`);
  const location = Object.assign(new URL(postgresUrl), { pathname: name }).href;
  return {
    name,
    folder,
    location,
    sql: (text) => onPostgres(location, text),
    async remove() {
      removeFolder();
      await onPostgres(postgresUrl, `drop database ${name} with (force)`);
    },
  };
}

function onSqlite(path, text) {
  const db = new Sqlite(path);
  try {
    const statement = db.prepare(text);
    if (statement.reader) return statement.all();
    statement.run();
    return [];
  } finally {
    db.close();
  }
}

async function onPostgres(url, text) {
  const client = new pg.Client(url);
  client.setTypeParser(pg.types.builtins.INT8, Number);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}
