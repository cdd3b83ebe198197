import { type QuotaUse, quotaUse } from "../billing/quotas.ts";
import type { MessageType } from "../db/tables.ts";
import { countryOf } from "../recipients/phone.ts";
import { countSegments } from "./segments.ts";

export type Tags = readonly string[] | Readonly<Record<string, string>>;

/** What a caller asks to send, with its addresses normalised and its defaults filled in. */
export interface Content {
  readonly type: MessageType;
  readonly from: string;
  readonly to: string;
  readonly body: string;
  readonly mediaUrls: readonly string[];
  readonly tags: Tags;
}

/** A message that is not yet accepted. All that needs no database is worked out before the lock. */
export interface Draft {
  readonly accountId: number;
  readonly content: Content;
  readonly segments: number;
  readonly use: QuotaUse;
}

export function draftMessage(accountId: number, content: Content): Draft {
  const isSms = content.type === "sms";
  const segments = isSms ? countSegments(content.body) : 1;
  const quota = isSms ? "smsSegments" : "mmsMessages";
  const use = quotaUse(accountId, quota, countryOf(content.to), segments);
  return { accountId, content, segments, use };
}

/** What a key binds. Stored fingerprints depend on this order. */
export function meaningOf({ type, from, to, body, mediaUrls, tags }: Content): unknown {
  return [type, from, to, body, mediaUrls, tags];
}

/** What history can be filtered by: each label of a list, or `name` and `name:value` of a map. */
export function labelsOf(tags: Tags): readonly string[] {
  if (Array.isArray(tags)) return tags;
  return Object.entries(tags).flatMap(([name, value]) => [name, `${name}:${value}`]);
}
