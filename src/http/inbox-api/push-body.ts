import Type from "typebox";
import { PAID_CHANNELS } from "../../accounts/inbox-settings.ts";
import { ORDER_STATUSES, type OrderStatus } from "../../db/inbox-tables.ts";
import type { Reader } from "../../db/reader.ts";
import type { Push } from "../../inbox/push.ts";
import { MINUTE_MS } from "../../support/clock.ts";
import { parseTime, TIME_FORM } from "../../support/time.ts";
import { invalid } from "../api-error.ts";
import { among, explained, flag, jsonObject, optional, optionalList, text } from "../schemas.ts";
import { assertStorable, checkerOf } from "../validation.ts";
import { parsePerson, parsePhone } from "./fields.ts";

const optionalAmong = <Value extends string>(values: readonly Value[]) =>
  optional<Value>(["string"], { ...among(values), enum: [...values, null] });

/** What a single push can hold. An item of a batch gets no more. */
const MAX_BODY_LENGTH = 2 * 1024 * 1024;

export const PushBody = jsonObject({
  recipient_email: text(1, 512),
  subject: text(1, 255),
  body: explained("Plain text", Type.String({ description: "a string" })),
  kind: explained(
    "An updateable replaces the recipient's active one with the same subject",
    optionalAmong(["one_off", "updateable"]),
  ),
  reference: explained(
    "An order number",
    optional<string>(["string"], {
      pattern: "^[\\w#./-]{0,32}$",
      description: "at most 32 letters, digits and # - _ . /",
    }),
  ),
  order_status: optionalAmong<OrderStatus>(ORDER_STATUSES),
  recipient_phone: explained(
    "Stored for later pushes too",
    optional<string>(["string"], { description: "a string" }),
  ),
  channels: explained(
    "The paid channels to nudge on. Email goes in any case",
    optionalList(20, among(["email", ...PAID_CHANNELS]), "channels"),
  ),
  notify: explained("Unset, a new update is nudged and a replaced one is not", flag()),
  send_at: explained(
    "Delays the nudges. The update is readable at once",
    optional<string>(["string"], { maxLength: 64, description: TIME_FORM }),
  ),
  escalate_if_unread_after_minutes: explained(
    "Holds the paid nudges back, and drops them if the update is read first",
    optional<number>(["integer"], {
      minimum: 5,
      maximum: 10_080,
      description: "a whole number from 5 to 10080",
    }),
  ),
  obsoletes: explained(
    "This recipient's updates that it supersedes",
    optionalList(100, text(0, 64), "ids"),
  ),
  whatsapp_opt_in: explained(
    "Records the consent that WhatsApp nudges need",
    optional<{ source: string }>(["object"], {
      required: ["source"],
      maxProperties: 1,
      properties: { source: text(1, 255) },
      description: 'an object with one field, like {"source": "checkout"}',
    }),
  ),
  sms_if_whatsapp_fails: explained(
    "Sends one text if WhatsApp has not delivered the nudge in five minutes",
    flag(),
  ),
});

export const MAX_BATCH_ITEMS = 100;

export const PushBatchBody = jsonObject({
  items: Type.Array(PushBody, { minItems: 1, maxItems: MAX_BATCH_ITEMS }),
});

const checkPush = checkerOf(PushBody);

const PUSH_FIELDS = Object.keys(PushBody.properties);

/** It validates by itself, since a bad item must not fail the rest of its batch. */
export function parsePush(reader: Reader, accountId: number, given: unknown): Push {
  const fields: Record<string, unknown> = Object(given);
  for (const name of PUSH_FIELDS) {
    const value = fields[name];
    for (const part of typeof value === "object" && value ? Object.values(value) : [value]) {
      if (typeof part === "string") assertStorable(name, part);
    }
  }
  const body = checkPush(given);

  const {
    channels,
    recipient_phone: phone,
    send_at,
    escalate_if_unread_after_minutes: minutes,
  } = body;
  const optInSource = body.whatsapp_opt_in?.source;
  assertNotBlank("subject", body.subject);
  assertNotBlank("body", body.body);
  if (body.body.length > MAX_BODY_LENGTH)
    throw invalid("body", `must be at most ${MAX_BODY_LENGTH} characters`);
  if (optInSource) assertNotBlank("whatsapp_opt_in.source", optInSource);
  const sendAtMs = typeof send_at === "string" ? parseTime(send_at) : undefined;
  if (typeof send_at === "string" && sendAtMs === undefined)
    throw invalid("send_at", `must be ${TIME_FORM}`);

  return {
    person: parsePerson(reader, accountId, "recipient_email", body.recipient_email),
    subject: body.subject,
    content: {
      body: body.body,
      reference: body.reference || null,
      order_status: body.order_status ?? null,
    },
    isUpdateable: body.kind === "updateable",
    phone: typeof phone === "string" ? parsePhone("recipient_phone", phone) : undefined,
    channels: channels ? PAID_CHANNELS.filter((channel) => channels.includes(channel)) : undefined,
    notify: body.notify ?? undefined,
    sendAtMs,
    escalateAfterMs: minutes ? minutes * MINUTE_MS : undefined,
    obsoletes: body.obsoletes ?? [],
    optInSource,
    smsIfWhatsAppFails: body.sms_if_whatsapp_fails ?? false,
  };
}

function assertNotBlank(path: string, value: string): void {
  if (!/\S/.test(value)) throw invalid(path, "must not be empty");
}
