import { closeSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { stringify } from "csv-stringify/sync";
import { InputError } from "../support/input-error.ts";
import { type Campaign, keyOf } from "./campaign.ts";
import type { Row } from "./spool.ts";

const FIRST_LINE = stringify([["line", "to", "outcome", "message_id", "key", "detail"]], {
  bom: true,
});

/** Each campaign has its own, so that next month's run does not write over this one's. */
export function defaultResultPath(file: string, name: string): string {
  return `${file.replace(/\.\w{3}$/, "")}.${name.replace(/[^\p{L}\p{N}-]+/gu, "_").slice(0, 60)}.results.csv`;
}

/** Only an earlier run's results are written over. */
function isFree(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.size) return true;
  const start = Buffer.alloc(Buffer.byteLength(FIRST_LINE));
  const descriptor = openSync(path, "r");
  readSync(descriptor, start);
  closeSync(descriptor);
  return start.toString() === FIRST_LINE;
}

/** One line for each row. No run reads it: each writes it afresh from what the server says. */
export class ResultFile implements Disposable {
  readonly #campaign: Campaign;
  readonly #descriptor: number;

  constructor(path: string, campaign: Campaign) {
    this.#campaign = campaign;
    try {
      if (!isFree(path)) throw new Error("it exists, and is not a result file");
      this.#descriptor = openSync(path, "w");
    } catch (error) {
      throw new InputError(
        `Cannot write the results to ${path}: ${(error as Error).message}. Nothing was sent.`,
      );
    }
    this.#append(FIRST_LINE);
  }

  write(rows: readonly Row[]): void {
    const records = rows.map((row) => [
      row.line,
      // Without the apostrophe, a spreadsheet rounds a number or runs a formula.
      row.recipient && `'${row.recipient}`,
      row.outcome,
      row.messageId,
      row.outcome === "problem" ? null : keyOf(this.#campaign, row),
      row.detail,
    ]);
    this.#append(stringify(records, { escape_formulas: true, quoted_match: /[;\t]/ }));
  }

  #append(text: string): void {
    try {
      writeFileSync(this.#descriptor, text);
    } catch (error) {
      throw new InputError(
        `Cannot write the results: ${(error as Error).message}. It is safe to run the command again.`,
      );
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }
}
