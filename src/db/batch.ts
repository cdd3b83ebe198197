import type { AnyRow } from "./engine.ts";

/**
 * The columns that differ between rows that are written together. Most do not, such as the time,
 * the state and the account, and an engine is given those once for all the rows.
 */
export function varyingColumns(rows: readonly AnyRow[]): string[] {
  const [first = {}] = rows;
  const columns = Object.keys(first);
  const values = Object.values(first);
  const varying = new Set<string>();
  const isKnownToVary = columns.map(() => false);
  for (const row of rows) {
    // Reading the property that `for…in` is at needs no look-up, and most rows are in one order.
    let at = 0;
    for (const column in row) {
      if (column !== columns[at]) {
        if (row[column] !== first[column]) varying.add(column);
      } else if (!isKnownToVary[at] && row[column] !== values[at]) {
        isKnownToVary[at] = true;
        varying.add(column);
      }
      at += 1;
    }
    if (at !== columns.length) throw new Error("rows that are written together differ in columns");
  }
  return [...varying];
}
