import Type from "typebox";
import type { Database } from "../../db/database.ts";
import { type BoundKey, bindKey } from "../../idempotency/keys.ts";
import { type Draft, draftMessage, meaningOf } from "../../messages/draft.ts";
import { ApiError, orError } from "../api-error.ts";
import { explained, jsonObject, optional } from "../schemas.ts";
import { checkerOf, outlineOf } from "../validation.ts";
import { keyFormatError, SEND_API_KEYS } from "./keys.ts";
import { parseContent, SendBody } from "./send-body.ts";

const MAX_BATCH_ITEMS = 1000;
export const MAX_BATCH_BYTES = 8 * 1024 * 1024;

const ItemBody = jsonObject({
  ...SendBody.properties,
  idempotencyKey: explained(
    "The item's own key. It is the same key as on `POST /messaging/send`",
    optional<string>(["string"], { description: "a string" }),
  ),
});

const BOUNDS = {
  minItems: 1,
  maxItems: MAX_BATCH_ITEMS,
  description: `an array of 1 to ${MAX_BATCH_ITEMS} sends`,
};

export const BatchBody = jsonObject({
  messages: Type.Array({ ...ItemBody, title: "BatchItem" }, BOUNDS),
});

/** What the route validates. A bad item must not fail the rest, so each is checked by itself. */
export const BatchEnvelope = jsonObject({ messages: Type.Array(Type.Unknown(), BOUNDS) });

export type Item = { readonly meaning: unknown; readonly key?: BoundKey } & (
  | { readonly draft: Draft }
  | { readonly error: ApiError }
);

const checkItem = checkerOf(ItemBody);

export function parseItem(db: Database, accountId: number, given: unknown): Item {
  const item = orError(() => {
    const body = checkItem(given);
    const typed = body.idempotencyKey ?? undefined;
    const formatError = keyFormatError(typed, "idempotencyKey");
    if (formatError) throw formatError;
    const content = parseContent(body, db.clock);
    const meaning = meaningOf(content);
    const key = typed ? bindKey(SEND_API_KEYS, accountId, typed, meaning) : undefined;
    // A fingerprint stands for the key as well as for the content.
    return {
      draft: draftMessage(db, accountId, "send", content),
      key,
      meaning: key?.fingerprint ?? meaning,
    };
  });
  return item instanceof ApiError
    ? { error: item, meaning: outlineOf(ItemBody, given, item) }
    : item;
}

export const draftsOf = (items: readonly Item[]): Draft[] =>
  items.flatMap((item) => ("draft" in item ? item.draft : []));
