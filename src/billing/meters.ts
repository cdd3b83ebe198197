import type { Reader } from "../db/reader.ts";
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { indexBy } from "../support/collections.ts";

export type Meter = Row<"meters">;

/** The counters of one transaction. Each belongs to one account, whose lock guards it. */
export class Meters {
  readonly #rows: Map<string, Meter>;

  private constructor(rows: readonly Meter[]) {
    this.#rows = indexBy(rows, (row) => row.id);
  }

  static async load(reader: Reader, ids: readonly string[]): Promise<Meters> {
    return new Meters(await reader.rowsBy("meters", "id", ids));
  }

  /** Nothing if the meter has not been used since it last reset. */
  running(id: string, nowMs: number): Meter | undefined {
    const row = this.#rows.get(id);
    return row && row.resets_at_ms > nowMs ? row : undefined;
  }

  add(tx: Transaction, { id, resets_at_ms, used }: Meter, units: number): void {
    const row = { id, resets_at_ms, used: used + units };
    if (this.#rows.has(id)) tx.update("meters", row);
    else tx.insert("meters", row);
    this.#rows.set(id, row);
  }

  /** The meter as it stands, or a new one whose window opens now. */
  window(id: string, windowMs: number, nowMs: number): Meter {
    return this.running(id, nowMs) ?? { id, resets_at_ms: nowMs + windowMs, used: 0 };
  }
}
