import { renameSync } from "node:fs";
import Sqlite from "better-sqlite3";
import pg from "pg";

// Each starts a fault on a system's database, and gives the function that ends it.

/** The file vanishes, or the link to the server does. */
export function loseDatabase({ database: { location }, proxy }) {
  if (!proxy) {
    renameSync(location, `${location}.away`);
    return () => renameSync(`${location}.away`, location);
  }
  proxy.isDown = true;
  proxy.cutAll();
  return () => {
    proxy.isDown = false;
  };
}

/** Another connection takes the locks that writers need, and sits on them. */
export async function stallWriters({ database: { location }, proxy }) {
  if (!proxy) {
    const db = new Sqlite(location);
    db.exec("begin immediate");
    return () => void db.close();
  }
  const client = new pg.Client(location);
  await client.connect();
  await client.query("begin; select from accounts for update");
  return () => client.end();
}

/** The database refuses the rows that match, partway through their transaction. */
export async function refuseWrites({ database: { sql }, proxy }, event, condition = "true") {
  const trigger = `create trigger refuse before ${event} for each row when (${condition})`;
  if (!proxy) {
    await sql(`${trigger} begin select raise(abort, 'refused'); end`);
    return () => sql("drop trigger refuse");
  }
  await sql(
    "create function refuse() returns trigger as $$ begin raise 'refused'; end $$ language plpgsql",
  );
  await sql(`${trigger} execute function refuse()`);
  return () => sql("drop function refuse cascade");
}

/** PostgreSQL only: cuts the link at the COMMIT of the next transaction that holds `marker`. */
export function cutAtCommit({ proxy }, marker, verdict) {
  let marked = null;
  return new Promise((resolve) => {
    proxy.intercept = (text, link) => {
      if (text.includes(marker)) marked ??= link;
      if (link !== marked || !text.includes("commit\0")) return undefined;
      proxy.intercept = () => undefined;
      resolve();
      return verdict;
    };
  });
}
