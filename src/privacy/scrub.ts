// Stored answers and webhook events are JSON as it went on the wire. They stay, with holes in them.
import type { Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";

type Fields = Record<string, unknown>;

/** What each personal field becomes. */
export const PERSONAL: Readonly<Fields> = {
  recipient_email: null,
  recipient_phone: null,
  subject: null,
  reference: null,
  body: null,
  media_urls: [],
  tags: [],
};

export const REPLY_TEXT: Readonly<Fields> = { body: null, media_urls: [] };

/** The key stays, and replays for any request from now on, so that a late retry sends nothing. */
export function scrubAnswer(
  tx: Transaction,
  { hash, body, fingerprint, message_id }: Row<"idempotency_keys">,
  addresses: ReadonlySet<unknown>,
  messageIds: ReadonlySet<string | null>,
): boolean {
  if (body === "") return false;
  // A batch's answer tells of other people too.
  const scrubbed = JSON.stringify(JSON.parse(body), (_, value: Fields | null) =>
    addresses.has(value?.recipient_email ?? value?.to) && value
      ? blank(value, PERSONAL, addresses)
      : value,
  );
  // The key may have expired, and been used for someone else since.
  if (scrubbed === body && (fingerprint === null || !messageIds.has(message_id))) return false;
  tx.update("idempotency_keys", { hash, body: scrubbed, fingerprint: null });
  return true;
}

/** It is still delivered, if it has not been yet. */
export function scrubEvent(
  tx: Transaction,
  { endpoint_id, event_id, body }: Row<"webhook_deliveries">,
  addresses: ReadonlySet<unknown>,
  blanks: Readonly<Fields>,
): boolean {
  const event: { data: Fields } = JSON.parse(body);
  const { to, from } = event.data;
  // An email has events for each of its recipients.
  if (to && !addresses.has(to) && !addresses.has(from)) return false;
  const scrubbed = JSON.stringify({ ...event, data: blank(event.data, blanks, addresses) });
  if (scrubbed !== body) tx.update("webhook_deliveries", { endpoint_id, event_id, body: scrubbed });
  return scrubbed !== body;
}

function blank(fields: Fields, blanks: Readonly<Fields>, addresses: ReadonlySet<unknown>): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => {
      const isTheirEnd = (name === "to" || name === "from") && addresses.has(value);
      return [name, isTheirEnd ? null : name in blanks ? blanks[name] : value];
    }),
  );
}
