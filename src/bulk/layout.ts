// Finds the table in a file: its delimiter, its header, and the columns that are wanted.
import {
  type AddressIn,
  columnsHolding,
  DELIMITERS,
  delimiterOf,
  isAttempt,
  type Line,
  linesOf,
  SAMPLE_LINES,
} from "../recipients/spreadsheet.ts";
import { InputError } from "../support/input-error.ts";
import { headingOf } from "./template.ts";

const RECIPIENT_HEADING =
  /^(to|recipient|(phone|mobile|mobilephone|cell|cellphone|telephone|tel)(number|no\.?)?|msisdn|chatid)$/;

export interface Layout {
  readonly delimiter: string;
  /** Absent from a bare list. */
  readonly header: readonly string[] | undefined;
  /** The rows above the first recipient's, not counting empty ones. */
  readonly rowsToSkip: number;
  readonly recipientColumn: number;
  /** One for each of the template's names. */
  readonly valueColumns: readonly number[];
}

interface Wanted {
  readonly addressIn: AddressIn;
  readonly names: readonly string[];
  /** The recipients' heading, or their column's number from 1. */
  readonly column: string | undefined;
}

type Found = Omit<Layout, "valueColumns">;

export function findLayout(sample: Buffer, wanted: Wanted): Layout {
  const found = byHeading(sample, wanted) ?? byContent(sample, wanted);
  const valueColumns = wanted.names.map((name) => {
    const [column, ...others] = columnsWhere(
      found.header,
      (heading) => heading === headingOf(name),
    );
    if (column !== undefined && others.length === 0) return column;
    if (column !== undefined) throw new InputError(`More than one column is headed "${name}".`);
    const headings = found.header
      ? `The headings are ${quoted(found.header)}.`
      : "No row above the recipients has all of the text's names.";
    throw new InputError(`--body uses {{${name}}}, and no column is headed so. ${headings}`);
  });
  return { ...found, valueColumns };
}

/** The header is the row with a recipients' heading that also has most of the template's names. */
function byHeading(sample: Buffer, { column, names, addressIn }: Wanted): Found | undefined {
  const isRecipients = (heading: string) =>
    column ? heading === headingOf(column) : RECIPIENT_HEADING.test(heading);
  if (column && isNumber(column)) return undefined;
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const lines = linesOf(sample, delimiter, SAMPLE_LINES);
    // A header stands above every address. Further down, "mobile" is a value.
    const firstRow = lines.findIndex(({ record }) => record.some(addressIn));
    return lines
      .slice(0, firstRow < 0 ? undefined : firstRow)
      .flatMap(({ record: header }, index) => {
        const columns = columnsWhere(header, isRecipients);
        const named = names.filter((name) =>
          header.map(headingOf).includes(headingOf(name)),
        ).length;
        return columns.length > 0
          ? { delimiter, header, rowsToSkip: index + 1, columns, named }
          : [];
      });
  });
  const [best] = candidates.sort(
    (a, b) =>
      b.named - a.named || b.header.filter(Boolean).length - a.header.filter(Boolean).length,
  );
  if (!best) refuseHeaderBelowAddress(sample, isRecipients, addressIn);
  if (!best && column) throw new InputError(`No column is headed "${column}".`);
  return best && { ...best, recipientColumn: theOnly(best.columns) };
}

/** The address may be a title's, which must get no text, or a row's, which must not be passed over. */
function refuseHeaderBelowAddress(
  sample: Buffer,
  isRecipients: (heading: string) => boolean,
  addressIn: AddressIn,
): void {
  const lines = linesOf(sample, delimiterOf(sample, addressIn), SAMPLE_LINES);
  const header = lines.find(({ record }, index) =>
    columnsWhere(record, isRecipients).some((column) =>
      addressIn(lines[index + 1]?.record[column]),
    ),
  );
  if (header)
    throw new InputError(
      `An address stands above the header, which is on line ${header.info.lines}. Move it down, or delete it.`,
    );
}

/** With no known heading, the recipients are in the one column that holds addresses. */
function byContent(sample: Buffer, { column, names, addressIn }: Wanted): Found {
  const delimiter = delimiterOf(sample, addressIn);
  const lines = linesOf(sample, delimiter, SAMPLE_LINES);
  const recipientColumn = column ? Number(column) - 1 : theOnly(columnsHolding(lines, addressIn));
  const cellOf = ({ record }: Line) => record[recipientColumn] ?? "";
  const firstAddress = lines.findIndex((line) => addressIn(cellOf(line)));
  if (firstAddress < 0) throw new InputError(`Column ${column} holds no address.`);
  // Rows whose number is mangled may stand between the header and the first good one.
  const above = lines.slice(0, firstAddress);
  const firstAttempt = above.findIndex((line) => isAttempt(cellOf(line)));
  // The first that could be one: any later choice would pass over a row in silence.
  const headerIndex = above
    .slice(0, firstAttempt < 0 ? undefined : firstAttempt)
    .findIndex(
      (line) =>
        /^[^#]*\p{L}/u.test(cellOf(line)) &&
        names.every((name) => line.record.map(headingOf).includes(headingOf(name))) &&
        line.record.filter(Boolean).length >=
          Math.min(2, lines[firstAddress]?.record.filter(Boolean).length ?? 0),
    );
  return {
    delimiter,
    header: lines[headerIndex]?.record,
    rowsToSkip: headerIndex + 1,
    recipientColumn,
  };
}

function theOnly([column, ...others]: readonly number[]): number {
  if (column === undefined) {
    throw new InputError(
      'No column is headed "to" or "phone", and none holds a number with its + and country code. Name one with --column.',
    );
  }
  if (others.length === 0) return column;
  const numbers = [column, ...others].map((index) => index + 1).join(" and ");
  throw new InputError(
    `Columns ${numbers} could each be the recipients. Choose one with --column.`,
  );
}

const isNumber = (text: string) => /^[1-9]\d*$/.test(text);

const columnsWhere = (
  header: readonly string[] | undefined,
  matches: (heading: string) => boolean,
) => (header ?? []).flatMap((cell, index) => (matches(headingOf(cell)) ? index : []));

const quoted = (cells: readonly string[]) => cells.map((cell) => JSON.stringify(cell)).join(", ");
