// Reads a file of any length into rows, each with its text or with what is wrong with it.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { CsvError, type Parser, parse } from "csv-parse";
import type { AddressForm } from "../recipients/addresses.ts";
import {
  type AddressIn,
  addressReader,
  CSV_OPTIONS,
  holdsLines,
} from "../recipients/spreadsheet.ts";
import { InputError } from "../support/input-error.ts";
import { findLayout, type Layout } from "./layout.ts";
import { headingOf, type Template } from "./template.ts";

const SAMPLE_BYTES = 256 * 1024;
/** Past this a quote has been left open, and the rest of the file would be held as one cell. */
const MAX_ROW_CHARACTERS = 1_000_000;
const ROUNDED = /^[+-]?\d([.,]\d+E\+?|E\+)\d\d$/i;
const FORMULA_ERROR = /^(#(N\/?[ADV]|[\p{Lu}/0¡]{3,}[!?]|#+)|Err:5\d\d)$/u;
/** How a spreadsheet keeps the zeros of 0042. */
const KEPT_AS_TEXT = /^="(.*)"$|^'(\d+)$/;

export interface SheetRow {
  readonly line: number;
  /** Normalised, or as it is written if it is no address. */
  readonly recipient: string;
  readonly body: string;
  readonly problem: string | null;
  readonly isAddress: boolean;
}

export interface SheetOptions {
  readonly form: AddressForm;
  readonly template: Template;
  readonly column: string | undefined;
}

export async function readSheet(
  file: string,
  options: SheetOptions,
  take: (row: SheetRow) => void,
): Promise<void> {
  const { form, template, column } = options;
  const addressIn = addressReader(form);
  const layout = findLayout(await sampleOf(file), { addressIn, names: template.names, column });
  const parser = parse({
    ...CSV_OPTIONS,
    delimiter: layout.delimiter,
    max_record_size: MAX_ROW_CHARACTERS,
  });
  let nextLine = 1;
  let rowsSeen = 0;
  const rows = new Writable({
    objectMode: true,
    write(cells: string[], _, done) {
      expectWidth(parser, cells.length);
      const line = nextLine;
      for (const cell of cells) nextLine += cell.match(/\r\n?|\n/g)?.length ?? 0;
      nextLine += 1;
      try {
        if (cells.some((cell) => cell.trim()) && ++rowsSeen > layout.rowsToSkip && cells.some(tidy))
          take(rowOf(line, cells, layout, addressIn, options));
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
  await pipeline(createReadStream(file), parser, rows).catch((error) => {
    if (!(error instanceof CsvError)) throw error;
    throw new InputError(
      `${file} is not valid CSV, from about line ${nextLine}. Is a quote left open?`,
    );
  });
}

/**
 * Even when told to allow them, csv-parse builds an error for each row that is not as wide as the
 * first, so a title made every row under it three times slower. It has no option against that.
 * Should a release rename what this touches, only the speed is lost.
 */
function expectWidth(parser: Parser, width: number): void {
  const state: { expectedRecordLength?: number } = Reflect.get(parser, "state") ?? {};
  state.expectedRecordLength = width;
}

async function sampleOf(file: string): Promise<Buffer> {
  try {
    // A pipe would lose its first rows to the sample.
    if (!(await stat(file)).isFile()) throw new Error("it is not a plain file");
    return await buffer(createReadStream(file, { end: SAMPLE_BYTES - 1 }));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}.`);
  }
}

/** One stray invisible mark would make a text cost twice the segments. Joiners are kept: words and emoji need them. */
const tidy = (cell = "") =>
  cell
    .replace(/[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]/g, "")
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(/\r\n?/g, "\n")
    .trim()
    .normalize();

function rowOf(
  line: number,
  cells: readonly string[],
  layout: Layout,
  addressIn: AddressIn,
  { form, template }: SheetOptions,
): SheetRow {
  const written = tidy(cells[layout.recipientColumn]);
  const address = addressIn(written);
  if (!address) refuseSecondTable(line, cells, layout);
  const values = layout.valueColumns.map((column) =>
    tidy(cells[column]).replace(KEPT_AS_TEXT, "$1$2"),
  );
  const problem =
    shapeProblem(cells, layout, addressIn) ??
    (address ? undefined : addressProblem(written, form)) ??
    values
      .map((value, index) => valueProblem(`{{${template.names[index]}}}`, value))
      .find(Boolean) ??
    null;
  return {
    line,
    recipient: address ?? written,
    body: template.fill(values),
    problem,
    isAddress: !!address,
  };
}

/** Every row under it would be read by the first table's columns. */
function refuseSecondTable(line: number, cells: readonly string[], { header = [] }: Layout): void {
  const [known, found] = [header, cells].map((row) => row.map(headingOf).filter(Boolean)) as [
    string[],
    string[],
  ];
  if (
    found.length > 1 &&
    found.every((heading) => known.includes(heading)) &&
    found.join() !== known.join()
  )
    throw new InputError(
      `Line ${line} starts a second table, whose columns differ. Make the file one table.`,
    );
}

function shapeProblem(
  cells: readonly string[],
  { header, delimiter, valueColumns }: Layout,
  addressIn: AddressIn,
) {
  if (cells.some((cell) => holdsLines(cell, addressIn)))
    return "A cell holds further lines with addresses in them. Is a quote left open?";
  if (!header)
    return cells.filter(addressIn).length > 1 ? "The row holds more than one address." : undefined;
  // A stray or missing delimiter shifts the cells after it, and the text would get the wrong ones.
  const usesValues = valueColumns.length > 0;
  if (cells.length > header.length && (usesValues || cells.slice(header.length).some(tidy)))
    return `The row has more cells than the header. Put quotes around a value that holds ${JSON.stringify(delimiter)}.`;
  if (usesValues && header.slice(cells.length).some(tidy))
    return `The row has fewer cells than the header. Give an empty one its ${JSON.stringify(delimiter)} too.`;
  return undefined;
}

function addressProblem(written: string, form: AddressForm): string {
  return (
    valueProblem("The recipient", written) ??
    `${JSON.stringify(written.slice(0, 80))} is not ${form.expected}.`
  );
}

function valueProblem(what: string, value: string): string | undefined {
  if (!value) return `${what} is missing.`;
  if (FORMULA_ERROR.test(value)) return `${what} is the spreadsheet's error ${value}.`;
  if (ROUNDED.test(value))
    return `${what} is ${value}: a spreadsheet has rounded it, and its digits are lost. Format the column as text, and enter it again.`;
  return value.includes("\ufffd")
    ? `${what} is not UTF-8. Save the file as "CSV UTF-8".`
    : undefined;
}
