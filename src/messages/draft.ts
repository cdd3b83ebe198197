import { type QuotaUse, quotaUse } from "../billing/quotas.ts";
import type { Reader } from "../db/reader.ts";
import type { MessageType, Purpose } from "../db/tables.ts";
import { type Contact, contactOf } from "../recipients/opt-outs.ts";
import { countryOf } from "../recipients/phone.ts";
import { CHANNEL_OF, type Content, recipientsOf, type Tags } from "./content.ts";
import { sampleLink, withLink } from "./nudge-link.ts";
import { countSegments } from "./segments.ts";

/** A message that is not yet accepted. All that needs no database is worked out before the lock. */
export interface Draft {
  readonly accountId: number;
  readonly purpose: Purpose;
  readonly content: Content;
  readonly units: number;
  /** One for each recipient. */
  readonly contacts: readonly Contact[];
  /** For a phone number. */
  readonly country: string | undefined;
  readonly use: QuotaUse | undefined;
  /** For a nudge. */
  readonly updateId: string | undefined;
}

export function draftMessage(
  reader: Reader,
  accountId: number,
  purpose: Purpose,
  content: Content,
  updateId?: string,
): Draft {
  const { type, to, body, extras } = content;
  const channel = CHANNEL_OF[type];
  const contacts = recipientsOf(to, extras).map((to) => contactOf(reader, accountId, channel, to));
  const sent = extras.nudge ? withLink(body, sampleLink(extras.nudge)) : body;
  const units = type === "sms" ? countSegments(sent) : contacts.length;
  const country = type === "email" || type === "telegram" ? undefined : countryOf(to);
  const use = useOf(accountId, purpose, type, country, units);
  return { accountId, purpose, content, units, contacts, country, use, updateId };
}

function useOf(
  accountId: number,
  purpose: Purpose,
  type: MessageType,
  country: string | undefined,
  units: number,
) {
  if (purpose === "verify") return quotaUse(accountId, "verifications", undefined, 1);
  if (purpose !== "send" && purpose !== "nudge") return undefined;
  if (type === "email") return quotaUse(accountId, "emailRecipients", undefined, units);
  if (type !== "sms" && type !== "mms") return undefined;
  return quotaUse(accountId, type === "sms" ? "smsSegments" : "mmsMessages", country, units);
}

/** What a key binds. Stored fingerprints depend on this order, and on that within `extras`. */
export function meaningOf({ type, from, to, body, tags, extras }: Content): unknown {
  return [type, from, to, body, tags, extras];
}

/** What history can be filtered by: each label of a list, or `name` and `name:value` of a map. */
export function labelsOf(tags: Tags): readonly string[] {
  if (Array.isArray(tags)) return tags;
  return Object.entries(tags).flatMap(([name, value]) => [name, `${name}:${value}`]);
}
