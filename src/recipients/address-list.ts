import { InputError } from "../support/input-error.ts";
import type { AddressForm } from "./addresses.ts";
import {
  type AddressIn,
  addressReader,
  columnsHolding,
  delimiterOf,
  holdsLines,
  isAttempt,
  type Line,
  linesOf,
} from "./spreadsheet.ts";

interface AddressList {
  readonly addresses: readonly string[];
  /** The lines that should have held an address, and do not. */
  readonly rejected: readonly { readonly line: number; readonly value: string }[];
}

/**
 * Reads one address a line, or a table as a spreadsheet saves it. The column is the one that holds
 * addresses. If several do, it must be named by its heading or its number, from 1.
 */
export function readAddressList(
  csv: string | Buffer,
  form: AddressForm,
  column?: string,
): AddressList {
  const addressIn = addressReader(form);
  const lines = linesOf(csv, delimiterOf(csv, addressIn));
  const index = column === undefined ? onlyColumn(lines, addressIn) : namedColumn(lines, column);

  const addresses = new Set<string>();
  const rejected = [];
  for (const { record, info } of lines) {
    const value = record[index] ?? "";
    const address = addressIn(value);
    if (address) addresses.add(address);
    const isHeading = addresses.size === 0 && !record.some(isAttempt);
    if (!address && !isHeading) rejected.push({ line: info.lines, value });
    // A quote that is left open swallows the lines after it, and a lone line may be a whole list.
    const hidden = record.filter(
      (cell, at) =>
        at !== index && (lines.length === 1 ? isAttempt(cell) : holdsLines(cell, addressIn)),
    );
    rejected.push(...hidden.map((cell) => ({ line: info.lines, value: cell })));
  }
  if (addresses.size > 0) return { addresses: [...addresses], rejected };
  throw new InputError(
    `No line holds ${form.expected}. Check --channel${column ? " and --column" : ""}.`,
  );
}

function onlyColumn(lines: readonly Line[], addressIn: AddressIn): number {
  const indexes = columnsHolding(lines, addressIn);
  if (indexes.length < 2) return indexes[0] ?? 0;
  throw new InputError(
    `Columns ${indexes.map((index) => index + 1).join(" and ")} hold addresses. Choose one with --column.`,
  );
}

function namedColumn(lines: readonly Line[], column: string): number {
  if (/^[1-9]\d*$/.test(column)) return Number(column) - 1;
  for (const { record } of lines) {
    const index = record.findIndex(
      (cell) => cell.trim().toLowerCase() === column.trim().toLowerCase(),
    );
    if (index >= 0) return index;
  }
  throw new InputError(`No column is headed "${column}".`);
}
