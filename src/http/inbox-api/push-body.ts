import Type, { type Static } from "typebox";
import { PAID_CHANNELS } from "../../accounts/inbox-settings.ts";
import { ORDER_STATUSES, type OrderStatus } from "../../db/inbox-tables.ts";
import type { Reader } from "../../db/reader.ts";
import type { Push } from "../../inbox/push.ts";
import { MINUTE_MS } from "../../support/clock.ts";
import { parseTime, TIME_FORM } from "../../support/time.ts";
import { invalid } from "../api-error.ts";
import { among, flag, jsonObject, optional, optionalList, text } from "../schemas.ts";
import { assertStorable, describeSchemaError, validatorOf } from "../validation.ts";
import { parsePerson, parsePhone } from "./fields.ts";

const optionalAmong = <Value extends string>(values: readonly Value[]) =>
  optional<Value>(["string"], { ...among(values), enum: [...values, null] });

/** What a single push can hold. An item of a batch gets no more. */
const MAX_BODY_LENGTH = 2 * 1024 * 1024;

const PushBody = jsonObject({
  recipient_email: text(1, 512),
  subject: text(1, 255),
  body: Type.String({ description: "a string" }),
  kind: optionalAmong(["one_off", "updateable"]),
  reference: optional<string>(["string"], {
    pattern: "^[\\w#./-]{0,32}$",
    description: "at most 32 letters, digits and # - _ . /",
  }),
  order_status: optionalAmong<OrderStatus>(ORDER_STATUSES),
  recipient_phone: optional<string>(["string"], { description: "a string" }),
  channels: optionalList(20, among(["email", ...PAID_CHANNELS]), "channels"),
  notify: flag(),
  send_at: optional<string>(["string"], { maxLength: 64, description: TIME_FORM }),
  escalate_if_unread_after_minutes: optional<number>(["integer"], {
    minimum: 5,
    maximum: 10_080,
    description: "a whole number from 5 to 10080",
  }),
  obsoletes: optionalList(100, text(0, 64), "ids"),
  whatsapp_opt_in: optional<{ source: string }>(["object"], {
    required: ["source"],
    maxProperties: 1,
    properties: { source: text(1, 255) },
    description: 'an object with one field, like {"source": "checkout"}',
  }),
  sms_if_whatsapp_fails: flag(),
});

const isPushBody = validatorOf<Static<typeof PushBody>>(PushBody);

export const PUSH_FIELDS = Object.keys(PushBody.properties);

/** It validates by itself, since a bad item must not fail the rest of its batch. */
export function parsePush(reader: Reader, accountId: number, body: unknown): Push {
  const fields: Record<string, unknown> = Object(body);
  for (const name of PUSH_FIELDS) {
    const value = fields[name];
    for (const part of typeof value === "object" && value ? Object.values(value) : [value]) {
      if (typeof part === "string") assertStorable(name, part);
    }
  }
  if (!isPushBody(body)) {
    const error = isPushBody.errors?.[0];
    throw error ? invalid(...describeSchemaError(error)) : invalid("", "is not valid");
  }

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
