import Sqlite from "better-sqlite3";
import type { SheetRow } from "./sheet.ts";

export type Outcome =
  /** It is yet to go. */
  | "not_sent"
  | "accepted"
  /** By an earlier run. */
  | "already_accepted"
  /** They have opted out, or the sender may not reach their country. */
  | "blocked"
  | "refused"
  /** The answer was lost. The next run finds out. */
  | "unknown"
  | "problem";

export interface Row {
  readonly line: number;
  readonly recipient: string;
  readonly body: string;
  outcome: Outcome;
  /** Of the row's key. It moves on only past a stored refusal. */
  generation: number;
  messageId: string | null;
  detail: string | null;
}

/** Keeps a chunk's request well under the route's limit, even with every character escaped. */
const MAX_CHUNK_CHARACTERS = 1_000_000;

/**
 * A run's rows, on disk so that memory stays flat, and apart from the file so that what is sent
 * is what was previewed. It ends with the process: what has been sent is known to the server alone.
 */
export class Spool implements Disposable {
  // With no name, SQLite makes a private file and removes it, even if the process is killed.
  readonly #db = new Sqlite("").exec(`
    pragma journal_mode = off;
    pragma cache_size = -4000;
    create table rows (
      line integer primary key, recipient, body, isAddress, outcome, detail, generation default 1, messageId
    );
    begin`);
  readonly #insert = this.#db.prepare(
    "insert into rows (line, recipient, body, isAddress, outcome, detail) values (?, ?, ?, ?, ?, ?)",
  );
  readonly #update = this.#db.prepare(
    "update rows set outcome = :outcome, detail = :detail, generation = :generation, messageId = :messageId where line = :line",
  );
  readonly #after = this.#db.prepare<[number, number], Row>(
    "select line, recipient, body, outcome, detail, generation, messageId from rows where line > ? order by line limit ?",
  );

  add({ line, recipient, body, isAddress, problem }: SheetRow): void {
    this.#insert.run(
      line,
      recipient,
      body,
      Number(isAddress),
      problem ? "problem" : "not_sent",
      problem,
    );
  }

  /** Of rows that say the same, the first stands. Of rows that differ, none does. */
  markRepeats(): void {
    this.#db.exec(`
      update rows set outcome = 'problem', detail =
        recipient || ' is also on line ' || iif(line = first, last, first) || iif(differs, ', with another text.', '.')
      from (
        select recipient as repeated, min(line) as first, max(line) as last, min(body) <> max(body) as differs
        from rows where isAddress group by recipient having count(*) > 1
      )
      where recipient = repeated and outcome <> 'problem' and (differs or line <> first)`);
  }

  save(row: Row): void {
    this.#update.run(row);
  }

  /** All rows, in the file's order. */
  *chunks(maxRows: number): Generator<Row[]> {
    for (let line = 0; ;) {
      const chunk: Row[] = [];
      let characters = 0;
      for (const row of this.#after.iterate(line, maxRows)) {
        chunk.push(row);
        line = row.line;
        characters += row.body.length;
        if (characters > MAX_CHUNK_CHARACTERS) break;
      }
      if (chunk.length === 0) return;
      yield chunk;
    }
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}
