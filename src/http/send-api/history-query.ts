import Type, { type Static } from "typebox";
import type { HistoryFilter } from "../../messages/history.ts";
import { MESSAGE_STATUSES } from "../../messages/states.ts";
import { invalid } from "../api-error.ts";
import { assertStorable } from "../validation.ts";
import { parseFrom, parseTo } from "./addresses.ts";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 100;

const once = () => Type.Optional(Type.String({ description: "given only once" }));
const count = () =>
  Type.Optional(Type.String({ pattern: "^[1-9]\\d{0,8}$", description: "a whole number from 1" }));

export const HistoryQuery = Type.Object({
  page: count(),
  limit: count(),
  status: once(),
  type: once(),
  direction: once(),
  from: once(),
  to: once(),
  tag: once(),
  since: once(),
  until: once(),
});

export function parsePaging({ page = "1", limit }: Static<typeof HistoryQuery>) {
  return { page: Number(page), limit: Math.min(Number(limit ?? DEFAULT_LIMIT), MAX_LIMIT) };
}

/** Gives nothing for a filter that only inbound messages could match. An empty one is ignored. */
export function parseFilter(query: Static<typeof HistoryQuery>): HistoryFilter | undefined {
  const { from, to, tag } = query;
  const status = oneOf("status", query.status, [...MESSAGE_STATUSES, "received"] as const);
  const direction = oneOf("direction", query.direction, ["outbound", "inbound"] as const);
  if (tag) assertStorable("tag", tag);
  const filter = {
    type: oneOf("type", query.type, ["sms", "mms"] as const),
    from: from ? parseFrom(withPlus(from)) : undefined,
    to: to ? parseTo(withPlus(to)) : undefined,
    tag,
    sinceMs: parseTime("since", query.since),
    untilMs: parseTime("until", query.until),
  };
  return status === "received" || direction === "inbound" ? undefined : { ...filter, status };
}

/** An unescaped `+` in a query arrives as a space. */
const withPlus = (address: string) => address.replace(/^ (?=\d)/, "+");

function oneOf<Value extends string>(
  name: string,
  typed: string | undefined,
  values: readonly Value[],
): Value | undefined {
  if (!typed) return undefined;
  const value = values.find((value) => value === typed.toLowerCase());
  if (value) return value;
  throw invalid(name, `must be one of ${values.join(", ").toUpperCase()}`);
}

// A time with no zone is refused: it would be read in the server's.
const DATE_OR_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

function parseTime(name: string, typed: string | undefined): number | undefined {
  if (!typed) return undefined;
  const text = typed.replace(/ (?=\d\d:\d\d$)/, "+");
  const date = DATE_OR_TIME.exec(text)?.[1];
  const timeMs = Date.parse(text);
  // Date.parse rolls 30 February over into March.
  if (date && !Number.isNaN(timeMs) && new Date(date).toISOString().startsWith(date)) return timeMs;
  throw invalid(name, "must be a date like 2030-01-02, or a time like 2030-01-02T03:04:05Z");
}
