import pg from "pg";
import { shortHash } from "../../support/hash.ts";
import { InputError } from "../../support/input-error.ts";
import {
  type AnyRow,
  DatabaseError,
  type Engine,
  SNAPSHOT_BATCH_ROWS,
  type Statement,
  type Writer,
} from "../engine.ts";
import { postgresDialect } from "./dialect.ts";

const CONNECT_TIMEOUT_MS = 5000;
const MAX_READERS = 8;

/** A node that stalls while it holds an account's lock loses it after this long. */
const STALL_TIMEOUT_MS = 5000;
/** Longer than a stall, so that the nodes waiting behind one outlast it. */
const STATEMENT_TIMEOUT_MS = 10_000;
/** For a server that has gone silent, and so cannot report its own timeouts. */
const SILENCE_TIMEOUT_MS = 15_000;

// Writers find rows by key. A plan made while a table was empty would scan it ever after.
const WRITER_SETTINGS = `
  set idle_in_transaction_session_timeout = ${STALL_TIMEOUT_MS};
  set statement_timeout = ${STATEMENT_TIMEOUT_MS};
  set enable_seqscan = off;
  set enable_bitmapscan = off;
  set enable_hashjoin = off;
  set enable_mergejoin = off;
  set jit = off;
  select set_config('synchronous_commit', 'on', false)
  where current_setting('synchronous_commit') = 'off'`;

export function openPostgres(url: string, readTimeoutMs: number | undefined): Engine {
  // A URL for a Unix socket may have a login and no host.
  if (!URL.canParse(url.replace("@/", "@localhost/"))) {
    throw new InputError(
      "--database: the URL is not valid. Percent-encode its password's symbols.",
    );
  }
  const readers = createPool(url, {
    max: MAX_READERS,
    statement_timeout: readTimeoutMs,
    query_timeout: readTimeoutMs,
  });
  const writers = createPool(url, {
    max: 1,
    pipeline: true,
    query_timeout: SILENCE_TIMEOUT_MS,
    onConnect: (client) => client.query(WRITER_SETTINGS),
  });

  return {
    dialect: postgresDialect,
    read: async (statement) => (await readers.query(toQuery(statement)).catch(rethrow)).rows,
    writer: async () => writerOn(await writers.connect().catch(rethrow)),
    async snapshot() {
      const client = await readers.connect().catch(rethrow);
      const run = async (sql: string) => (await client.query<AnyRow>(sql).catch(rethrow)).rows;
      const close = async () => client.release(true);
      // The first read fixes the instant.
      await run("begin isolation level repeatable read read only; select 1").catch((error) =>
        close().then(() => Promise.reject(error)),
      );
      return {
        async *rowsOf(table) {
          await run(`declare rows_of_${table} no scroll cursor for select * from ${table}`);
          const fetch = () => run(`fetch ${SNAPSHOT_BATCH_ROWS} from rows_of_${table}`);
          for (let batch = await fetch(); batch.length > 0; batch = await fetch()) yield batch;
        },
        close,
      };
    },
    async checkSettings() {
      const { rows } = await readers.query("show server_encoding").catch(rethrow);
      const encoding = rows[0].server_encoding;
      if (encoding === "UTF8") return;
      throw new InputError(`--database: its encoding is ${encoding}. Create it with UTF8.`);
    },
    async close() {
      await Promise.all([readers.end(), writers.end()]);
    },
  };
}

function createPool(url: string, config: pg.PoolConfig): pg.Pool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: "sendonce",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    types,
    ...config,
  });
  // A lost connection fails its next query and is replaced. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return pool;
}

function writerOn(client: pg.PoolClient): Writer {
  const send = (statements: readonly Statement[]) =>
    Promise.all(
      statements.map(async (statement) => (await client.query<AnyRow>(toQuery(statement))).rows),
    );

  return {
    run: (statements) => send(statements).catch(rethrow),

    async commit(statements) {
      const [written, committed] = await Promise.allSettled([
        send(statements),
        client.query("commit"),
      ]);
      // Only the server's own word on an earlier statement proves that COMMIT rolled back.
      if (written.status === "rejected" && written.reason instanceof pg.DatabaseError) {
        rethrow(written.reason);
      }
      for (const result of [written, committed]) {
        if (result.status === "rejected") {
          throw new DatabaseError("commit_unknown", describe(result.reason));
        }
      }
      client.release();
    },

    // Closing the connection rolls back, and works when the server no longer answers.
    abandon: async () => client.release(true),
  };
}

const names = new Map<string, string>();

function toQuery({ sql, values, prepare }: Statement): pg.QueryConfig {
  return {
    text: sql,
    values: values as unknown[],
    name: prepare ? names.getOrInsertComputed(sql, shortHash) : undefined,
  };
}

/** SQLSTATE classes that blame the statement: data, constraints, syntax, limits and triggers. */
const REFUSALS = /^(22|23|42|54|P0)/;

function rethrow(error: unknown): never {
  const refused = error instanceof pg.DatabaseError && REFUSALS.test(error.code ?? "");
  throw new DatabaseError(refused ? "refused" : "unavailable", describe(error));
}

/** The message alone: the error's other fields quote rows. A failed connect has only a code. */
function describe(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || String(code);
}
