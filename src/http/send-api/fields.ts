// The parts of a request that several routes share.
import Type, { type Static, type TObject } from "typebox";
import { SENDER_ADDRESSES } from "../../accounts/sender-addresses.ts";
import type { Paging } from "../../db/paging.ts";
import type { Channel } from "../../db/tables.ts";
import type { Extras, Tags } from "../../messages/content.ts";
import { RECIPIENT_ADDRESSES } from "../../recipients/addresses.ts";
import { type Clock, DAY_MS, SECOND_MS } from "../../support/clock.ts";
import { parseTime, TIME_FORM } from "../../support/time.ts";
import { invalid } from "../api-error.ts";
import { explained, optional, text } from "../schemas.ts";
import { assertStorable } from "../validation.ts";

const MAX_SCHEDULE_DAYS = 366;
const MAX_TTL_SECONDS = (7 * DAY_MS) / SECOND_MS;
const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 100;

export const optionalId = () =>
  optional<number>(["integer"], {
    minimum: 1,
    maximum: Number.MAX_SAFE_INTEGER,
    description: "an integer id",
  });

export const SEND_OPTIONS = {
  tags: explained(
    "Labels that history can be filtered by",
    optional<Tags>(["array", "object"], {
      maxItems: 20,
      maxProperties: 20,
      items: text(0, 128),
      propertyNames: { ...text(0, 128), description: "named with at most 128 characters each" },
      additionalProperties: text(0, 128),
      description: "an array of strings or an object of strings, with at most 20 entries",
    }),
  ),
  sendAt: explained(
    "When to send it. A past time means now",
    optional<string>(["string"], { maxLength: 64, description: TIME_FORM }),
  ),
  ttlSeconds: explained(
    "How long it stays worth sending. The default is 24 hours",
    optional<number>(["integer"], {
      minimum: 1,
      maximum: MAX_TTL_SECONDS,
      description: `a whole number from 1 to ${MAX_TTL_SECONDS}`,
    }),
  ),
};

type SendOptions = Static<TObject<typeof SEND_OPTIONS>>;

export function parseTags({ tags }: SendOptions): Tags {
  if (!tags) return [];
  const entries = Object.entries(tags);
  for (const text of entries.flat()) assertStorable("tags", text);
  if (entries.length === 0) return [];
  return Array.isArray(tags)
    ? tags
    : Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A time in the past is let through: the retry of a scheduled send must still replay. */
export function parseTiming({ sendAt, ttlSeconds }: SendOptions, clock: Clock): Extras {
  const ttlMs = ttlSeconds ? ttlSeconds * SECOND_MS : undefined;
  if (typeof sendAt !== "string") return { ttlMs };
  const sendAtMs = parseTime(sendAt);
  if (sendAtMs === undefined) throw invalid("sendAt", `must be ${TIME_FORM}`);
  if (sendAtMs > Date.now() + clock.offsetMs + MAX_SCHEDULE_DAYS * DAY_MS) {
    throw invalid("sendAt", `must be at most ${MAX_SCHEDULE_DAYS} days ahead`);
  }
  return { ttlMs, sendAtMs };
}

export function parseFrom(channel: Channel, typed: string): string {
  const from = SENDER_ADDRESSES[channel].normalise(typed);
  if (from) return from;
  throw invalid("from", `must be ${SENDER_ADDRESSES[channel].expected}`);
}

export function parseTo(channel: Channel, typed: string): string {
  const to = RECIPIENT_ADDRESSES[channel].normalise(typed);
  if (to) return to;
  throw invalid("to", `must be ${RECIPIENT_ADDRESSES[channel].expected}`);
}

/** Takes a value of an enum in either case. */
export function oneOf<Value extends string>(
  path: string,
  typed: string,
  values: readonly Value[],
): Value {
  const lowerCase = typed.toLowerCase();
  const value = values.find((value) => value === lowerCase);
  if (value) return value;
  const list = values.join(", ").toUpperCase();
  if (lowerCase === "voice") {
    throw invalid(
      path,
      `cannot be VOICE: Sendonce carries messages and makes no calls. Use one of ${list}`,
    );
  }
  throw invalid(path, `must be one of ${list}`);
}

const count = () =>
  Type.Optional(Type.String({ pattern: "^[1-9]\\d{0,8}$", description: "a whole number from 1" }));

export const PAGING = { page: count(), limit: count() };

export function parsePaging({ page = "1", limit }: Static<TObject<typeof PAGING>>): Paging {
  return { page: Number(page), limit: Math.min(Number(limit ?? DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE) };
}
