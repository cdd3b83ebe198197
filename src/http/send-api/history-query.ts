import Type, { type Static } from "typebox";
import { SENDER_ADDRESSES } from "../../accounts/sender-addresses.ts";
import { MESSAGE_TYPES } from "../../messages/content.ts";
import type { HistoryFilter } from "../../messages/history.ts";
import { MESSAGE_STATUSES } from "../../messages/states.ts";
import { RECIPIENT_ADDRESSES } from "../../recipients/addresses.ts";
import { DATE_OR_TIME_FORM, parseDateOrTime } from "../../support/time.ts";
import { invalid } from "../api-error.ts";
import { explained, queryText } from "../schemas.ts";
import { assertStorable } from "../validation.ts";
import { oneOf, PAGING } from "./fields.ts";

// Inbound messages have the two ends the other way round, so either filter takes either kind.
const ADDRESS_FORMS = [...Object.values(SENDER_ADDRESSES), ...Object.values(RECIPIENT_ADDRESSES)];

export const HistoryQuery = Type.Object({
  ...PAGING,
  status: queryText(),
  type: queryText(),
  direction: queryText(),
  from: queryText(),
  to: queryText(),
  tag: explained("A label, or `name:value`", queryText()),
  since: explained("A UTC date, or a time with its zone", queryText()),
  until: explained("A UTC date, or a time with its zone", queryText()),
  before: explained(
    "Gives what follows this message in the list, which new messages do not shift",
    Type.Optional(Type.String({ pattern: "^msg_\\w{26}$", description: "a message's id" })),
  ),
});

/** An empty filter is ignored. */
export function parseFilter(query: Static<typeof HistoryQuery>): HistoryFilter {
  const { status, type, direction, from, to, tag, since, until } = query;
  if (tag) assertStorable("tag", tag);
  return {
    status: status ? oneOf("status", status, MESSAGE_STATUSES) : undefined,
    type: type ? oneOf("type", type, MESSAGE_TYPES) : undefined,
    direction: direction
      ? oneOf("direction", direction, ["outbound", "inbound"] as const)
      : undefined,
    from: from ? parseAddress("from", from) : undefined,
    to: to ? parseAddress("to", to) : undefined,
    tag,
    beforeId: query.before,
    sinceMs: since ? parseTime("since", since) : undefined,
    untilMs: until ? parseTime("until", until) : undefined,
  };
}

function parseAddress(name: string, typed: string): string[] {
  // An unescaped `+` in a query arrives as a space.
  const text = typed.replace(/^ (?=\d)| (?=\S*@)/g, "+");
  const spellings = new Set(ADDRESS_FORMS.flatMap((form) => form.normalise(text) ?? []));
  if (spellings.size > 0) return [...spellings];
  throw invalid(
    name,
    "must be a phone number with its country code, or another address that a send takes",
  );
}

function parseTime(name: string, typed: string): number {
  const timeMs = parseDateOrTime(typed.replace(/ (?=\d\d:\d\d$)/, "+"));
  if (timeMs !== undefined) return timeMs;
  throw invalid(name, `must be ${DATE_OR_TIME_FORM}`);
}
