import { CsvError, parse } from "csv-parse/sync";
import { InputError } from "../support/input-error.ts";
import type { AddressForm } from "./addresses.ts";

export interface AddressList {
  readonly addresses: readonly string[];
  /** The lines that should have held an address, and do not. */
  readonly rejected: readonly { readonly line: number; readonly value: string }[];
}

interface Line {
  readonly record: readonly string[];
  readonly info: { readonly lines: number };
}

/** Three digits in a row, or an at sign: no title or header, but someone's try at an address. */
const ATTEMPT = /\d{3}|@/;
const DATE_OR_YEAR =
  /\b\d{4}-\d\d-\d\d\b|\b\d\d?[./]\d\d?[./]\d{4}\b|\b(19|20)\d\d\b(?![\d -]*\d)/g;

/**
 * Reads one address a line, or a table as a spreadsheet saves it. The column is the one that holds
 * addresses. If several do, it must be named by its heading or its number, from 1.
 */
export function readAddressList(csv: string, form: AddressForm, column?: string): AddressList {
  const lines = linesOf(csv);
  // A spreadsheet may keep the apostrophe that made a number text.
  const addressIn = (cell = "") => form.normalise(cell.replace(/^'/, ""));
  const index =
    column === undefined ? onlyColumn(lines, addressIn, form) : namedColumn(lines, column);

  const addresses = new Set<string>();
  const rejected = [];
  for (const { record, info } of lines) {
    const value = record[index] ?? "";
    const address = addressIn(value);
    const isHeading = addresses.size === 0 && !ATTEMPT.test(value.replace(DATE_OR_YEAR, ""));
    if (address) addresses.add(address);
    else if (!isHeading) rejected.push({ line: info.lines, value });
  }
  return { addresses: [...addresses], rejected };
}

function linesOf(csv: string): readonly Line[] {
  try {
    const records: unknown = parse(csv, {
      bom: true,
      delimiter: [",", ";", "\t"],
      record_delimiter: ["\r\n", "\n", "\r"],
      info: true,
      relax_column_count: true,
      relax_quotes: true,
      skip_records_with_empty_values: true,
    });
    // The library's typings do not know that `info` wraps each record.
    return records as Line[];
  } catch (error) {
    throw error instanceof CsvError
      ? new InputError(`The list is not valid CSV: ${error.message}.`)
      : error;
  }
}

function onlyColumn(
  lines: readonly Line[],
  addressIn: (cell: string) => unknown,
  form: AddressForm,
): number {
  const holding = new Set<number>();
  for (const { record } of lines) {
    record.forEach((cell, index) => {
      if (!holding.has(index) && addressIn(cell)) holding.add(index);
    });
  }
  const [index, ...others] = holding;
  if (index === undefined)
    throw new InputError(
      `No line holds ${form.expected}. Check --channel, and save the list as UTF-8.`,
    );
  if (others.length === 0) return index;
  throw new InputError(
    `Columns ${[...holding]
      .map((one) => one + 1)
      .sort()
      .join(" and ")} hold addresses. Choose one with --column.`,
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
