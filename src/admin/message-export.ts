import { stringify } from "csv-stringify/sync";
import { MICROS_PER_DOLLAR } from "../billing/money.ts";
import { contentOf, summaryOf } from "../insight/message-view.ts";
import type { Admin } from "./admin.ts";
import { findMessages, type MessageQuery } from "./insight.ts";

const PAGE_SIZE = 500;
const HEADER = [
  "id",
  "accepted_at",
  "account",
  "type",
  "purpose",
  "from",
  "to",
  "status",
  "error_code",
  "dollars",
  "sandbox",
  "subject",
  "text",
  "tags",
];

/** Without the apostrophe, a spreadsheet rounds a long number, or drops its zeros. */
const asText = (cell: string | null) =>
  cell && /^[\d\s.,/:E+-]+$/i.test(cell) ? `'${cell}` : cell;

/** Every message that the search finds, a page at a time. */
export async function* messagesAsCsv(admin: Admin, input: MessageQuery): AsyncGenerator<string> {
  let { before } = input;
  do {
    const found = await findMessages(admin, { ...input, before }, PAGE_SIZE);
    const rows = found.messages.map((message) => {
      const {
        id,
        createdAt,
        account,
        type,
        purpose,
        from,
        to,
        status,
        errorCode,
        chargedMicros,
        sandbox,
      } = summaryOf(message, found.accounts);
      const { subject, body } = contentOf(message);
      return [
        ...[
          id,
          createdAt,
          asText(account),
          type,
          purpose,
          asText(from),
          asText(to),
          status,
          errorCode,
        ],
        ...[
          chargedMicros / MICROS_PER_DOLLAR,
          String(sandbox),
          asText(subject),
          asText(body),
          message.tags,
        ],
      ];
    });
    const isFirst = before === input.before;
    yield stringify(isFirst ? [HEADER, ...rows] : rows, {
      bom: isFirst,
      escape_formulas: true,
      quoted_match: /[;\t]/,
    });
    before = found.next ?? undefined;
  } while (before);
}
