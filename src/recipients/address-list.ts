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

type AddressIn = (cell: string | undefined) => string | undefined;

const DELIMITERS = [",", ";", "\t"];
/** Enough lines to tell the delimiter by. */
const SAMPLE_LINES = 200;
/** Three digits in a row, or an at sign: no title or header, but someone's try at an address. */
const ATTEMPT = /\d{3}|@/;
const DATE_OR_YEAR =
  /\b\d{4}-\d\d-\d\d\b|\b\d\d?[./]\d\d?[./]\d{4}\b|\b(19|20)\d\d\b(?![\d -]*\d)/g;

/**
 * Reads one address a line, or a table as a spreadsheet saves it. The column is the one that holds
 * addresses. If several do, it must be named by its heading or its number, from 1.
 */
export function readAddressList(
  csv: string | Buffer,
  form: AddressForm,
  column?: string,
): AddressList {
  // A spreadsheet may keep the apostrophe that made a number text.
  const addressIn: AddressIn = (cell = "") => form.normalise(cell.replace(/^'/, ""));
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

const isAttempt = (cell: string) => ATTEMPT.test(cell.replace(DATE_OR_YEAR, ""));

const holdsLines = (cell: string, addressIn: AddressIn) =>
  /[\r\n]/.test(cell) && cell.split(/[,;\t\r\n]/).some(addressIn);

/** The one that lays the most addresses bare. */
function delimiterOf(csv: string | Buffer, addressIn: AddressIn): string {
  const counts = DELIMITERS.map(
    (delimiter) =>
      linesOf(csv, delimiter, SAMPLE_LINES).flatMap(({ record }) => record.filter(addressIn))
        .length,
  );
  return DELIMITERS[counts.indexOf(Math.max(...counts))] ?? ",";
}

function linesOf(csv: string | Buffer, delimiter: string, sample?: number): readonly Line[] {
  try {
    const records: unknown = parse(csv, {
      bom: true,
      delimiter,
      to: sample,
      record_delimiter: ["\r\n", "\n", "\r"],
      info: true,
      relax_column_count: true,
      relax_quotes: true,
      skip_records_with_empty_values: true,
      skip_records_with_error: sample !== undefined,
    });
    // The library's typings do not know that `info` wraps each record.
    return records as Line[];
  } catch (error) {
    throw error instanceof CsvError
      ? new InputError(`The list is not valid CSV: ${error.message}.`)
      : error;
  }
}

function onlyColumn(lines: readonly Line[], addressIn: AddressIn): number {
  const holding = new Set<number>();
  for (const { record } of lines) {
    record.forEach((cell, index) => {
      if (!holding.has(index) && addressIn(cell)) holding.add(index);
    });
  }
  const indexes = [...holding].sort((a, b) => a - b);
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
