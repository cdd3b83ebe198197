// Tables of addresses, as spreadsheets and people save them.
import { CsvError, type Options, parse } from "csv-parse/sync";
import { InputError } from "../support/input-error.ts";
import type { AddressForm } from "./addresses.ts";

export interface Line {
  readonly record: readonly string[];
  readonly info: { readonly lines: number };
}

export type AddressIn = (cell: string | undefined) => string | undefined;

export const DELIMITERS = [",", ";", "\t"];
/** Enough lines to tell the delimiter by. */
export const SAMPLE_LINES = 200;
/** Three digits in a row, or an at sign: no title or header, but someone's try at an address. */
const ATTEMPT = /\d{3}|@/;
const DATE_OR_YEAR =
  /\b\d{4}-\d\d-\d\d\b|\b\d\d?[./]\d\d?[./]\d{4}\b|\b(19|20)\d\d\b(?![\d -]*\d)/g;

export const CSV_OPTIONS: Options = {
  bom: true,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
};

/** A spreadsheet may keep the apostrophe, or the `="…"`, that made a number text. */
export const addressReader =
  (form: AddressForm): AddressIn =>
  (cell = "") =>
    form.normalise(cell.replace(/^'|^="|"$/g, ""));

export const isAttempt = (cell: string) => ATTEMPT.test(cell.replace(DATE_OR_YEAR, ""));

export const holdsLines = (cell: string, addressIn: AddressIn) =>
  /[\r\n]/.test(cell) && cell.split(/[,;\t\r\n]/).some(addressIn);

/** The one that lays the most addresses bare. */
export function delimiterOf(csv: string | Buffer, addressIn: AddressIn): string {
  const counts = DELIMITERS.map(
    (delimiter) =>
      linesOf(csv, delimiter, SAMPLE_LINES).flatMap(({ record }) => record.filter(addressIn))
        .length,
  );
  return DELIMITERS[counts.indexOf(Math.max(...counts))] ?? ",";
}

export function linesOf(csv: string | Buffer, delimiter: string, sample?: number): readonly Line[] {
  try {
    const records: unknown = parse(csv, {
      ...CSV_OPTIONS,
      delimiter,
      to: sample,
      info: true,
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

export function columnsHolding(lines: readonly Line[], addressIn: AddressIn): number[] {
  const holding = new Set<number>();
  for (const { record } of lines) {
    record.forEach((cell, index) => {
      if (!holding.has(index) && addressIn(cell)) holding.add(index);
    });
  }
  return [...holding].sort((a, b) => a - b);
}
