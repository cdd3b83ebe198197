import type { Database } from "../db/database.ts";
import { findGap } from "../db/gap.ts";
import { query } from "../db/query.ts";
import type { Channel } from "../db/tables.ts";
import { newId } from "../support/ids.ts";
import { InputError } from "../support/input-error.ts";
import { isoTime } from "../support/time.ts";

const LOG_PAGE_SIZE = 100;

/** An operator at work, by command or through the admin API. */
export interface Admin {
  readonly db: Database;
  /** Their login, or their token's name. */
  readonly name: string;
  readonly via: "command" | `token ${string}`;
  readonly isReadOnly?: boolean;
  /** The providers that this node is holding back from. A command has no node. */
  openCircuits?(): readonly string[];
  /** The configured providers, with what each can send. */
  providers(): Promise<ReadonlyMap<string, readonly Channel[]>>;
}

export interface OfAccount {
  /** Its name or id. */
  readonly account: string;
}

/** The entry is committed first, so that no crash can leave a change with nobody's name on it. */
export async function logged<Output>(
  { db, name, via }: Admin,
  action: string,
  input: object,
  run: () => Promise<Output>,
): Promise<Output> {
  // The change would be reported as made, and never reach the database that is in use.
  if ((await findGap(db)) === "copied")
    throw new InputError(
      "This database has been copied to another. Name that one with --database.",
    );
  const id = await db.transaction([], (tx) => {
    const entry = {
      id: newId("log", tx.nowMs),
      actor: `${name} (${via})`,
      action,
      created_at_ms: tx.nowMs,
    };
    tx.insert("admin_log", { ...entry, input: JSON.stringify(input), outcome: "started" });
    return entry.id;
  });
  // The result may hold a secret that is shown only once, so a failure here must not hide it.
  const end = (outcome: "done" | "refused") =>
    db.transaction([], (tx) => tx.update("admin_log", { id, outcome })).catch(() => {});
  try {
    const output = await run();
    await end("done");
    return output;
  } catch (error) {
    if (error instanceof InputError) await end("refused");
    throw error;
  }
}

/** Newest first. */
export async function readLog({ db }: Admin, { before }: { readonly before?: string }) {
  const all = query.selectFrom("admin_log").selectAll().orderBy("id", "desc").limit(LOG_PAGE_SIZE);
  const rows = await db.all(before === undefined ? all : all.where("id", "<", before));
  return {
    entries: rows.map(({ id, created_at_ms, actor, action, input, outcome }) => ({
      id,
      at: isoTime(created_at_ms),
      actor,
      action,
      input: JSON.parse(input) as object,
      outcome,
    })),
  };
}
