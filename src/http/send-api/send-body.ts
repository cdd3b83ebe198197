import Type, { type Static } from "typebox";
import type { Content, Tags } from "../../messages/draft.ts";
import { invalid } from "../api-error.ts";
import { assertStorable } from "../validation.ts";
import { parseFrom, parseTo } from "./addresses.ts";

const text = (minLength: number, maxLength: number) =>
  Type.String({
    minLength,
    maxLength,
    description: `a string of ${minLength ? `${minLength} to` : "at most"} ${maxLength} characters`,
  });

/** Many serialisers write null for a field that was never set, so null counts as absent. */
const optional = <Value>(types: readonly string[], schema: object) =>
  Type.Optional(Type.Unsafe<Value | null>({ ...schema, type: [...types, "null"] }));

export const SendBody = Type.Object(
  {
    from: text(1, 64),
    to: text(1, 64),
    body: optional<string>(["string"], text(0, 1600)),
    type: optional<"SMS" | "MMS">(["string"], {
      enum: ["SMS", "MMS", null],
      description: '"SMS" or "MMS"',
    }),
    mediaUrls: optional<string[]>(["array"], {
      maxItems: 10,
      items: text(1, 2048),
      description: "an array of at most 10 URLs",
    }),
    tags: optional<Tags>(["array", "object"], {
      maxItems: 20,
      maxProperties: 20,
      items: text(0, 128),
      propertyNames: { ...text(0, 128), description: "named with at most 128 characters each" },
      additionalProperties: text(0, 128),
      description: "an array of strings or an object of strings, with at most 20 entries",
    }),
  },
  { description: "a JSON object" },
);

/** Two bodies that mean the same give the same content, down to the order of its properties. */
export function parseContent(request: Static<typeof SendBody>): Content {
  const type = request.type === "MMS" ? "mms" : "sms";
  const from = parseFrom(request.from);
  const to = parseTo(request.to);
  const body = request.body ?? "";
  const mediaUrls = request.mediaUrls ?? [];

  assertStorable("body", body);
  if (type === "sms") {
    if (mediaUrls.length > 0) throw invalid("mediaUrls", 'is allowed only with "type": "MMS"');
    if (body === "") throw invalid("body", "is required for an SMS");
  } else if (mediaUrls.length === 0) {
    throw invalid("mediaUrls", "must hold at least one URL for an MMS");
  }
  mediaUrls.forEach(assertMediaUrl);
  return { type, from, to, body, mediaUrls, tags: request.tags ? parseTags(request.tags) : [] };
}

function assertMediaUrl(url: string, index: number): void {
  const path = `mediaUrls[${index}]`;
  assertStorable(path, url);
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(url) || !URL.canParse(url)) {
    throw invalid(path, "must be an http or https URL, with any spaces written as %20");
  }
}

function parseTags(tags: Tags): Tags {
  const entries = Object.entries(tags);
  for (const text of entries.flat()) assertStorable("tags", text);
  if (entries.length === 0) return [];
  return Array.isArray(tags)
    ? tags
    : Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
