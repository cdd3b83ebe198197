import Type, { type TProperties, type TSchema } from "typebox";
import { MESSAGE_TYPES } from "../../messages/content.ts";
import { EVENT_TYPES } from "../../messages/events.ts";
import { MESSAGE_STATUSES } from "../../messages/states.ts";
import { DELIVERY_STATUSES } from "../../webhooks/deliveries.ts";
import {
  boolean,
  fields,
  integer,
  listOf,
  named,
  orNull,
  sometimes,
  string,
  strings,
  time,
  upperCase,
  word,
} from "../answer-schemas.ts";
import { explained } from "../schemas.ts";

const status = upperCase(MESSAGE_STATUSES);
const address = explained("Null or empty once the recipient is erased", orNull(string));
const tags = Type.Union([strings, fields({}, { additionalProperties: string })]);
const micros = explained("In millionths of a dollar", integer);

const pageOf = (title: string, name: string, item: TSchema, changes?: TProperties) =>
  named(title, { [name]: listOf(item), total: integer, page: integer, limit: integer, ...changes });

export const SendApiError = named("SendApiError", {
  code: explained("Stable. Branch on it as well as on the status", string),
  message: string,
  error: explained("Repeats `message`", string),
  requestId: string,
  messageId: sometimes(explained("The message that may have been accepted", string)),
  details: sometimes(listOf(fields({ path: string, message: string }))),
  status: sometimes(explained("Of a message that it is too late to cancel", status)),
  refusal: sometimes(fields({ status: integer, code: string })),
  verificationId: sometimes(string),
  quota: sometimes(string),
  cap: sometimes(string),
  country: sometimes(string),
  limit: sometimes(integer),
  used: sometimes(integer),
  resetsAt: sometimes(time),
});

const RECEIPT = {
  messageId: string,
  type: upperCase(MESSAGE_TYPES),
  status,
  to: address,
  from: address,
};

export const Receipt = named("Receipt", {
  ...RECEIPT,
  repeat: sometimes(explained("The repeat guard found this text, and sent nothing new", boolean)),
});

export const Message = named("Message", {
  ...RECEIPT,
  subject: sometimes(string),
  body: string,
  html: sometimes(string),
  recipients: sometimes(listOf(fields({ address, status, errorCode: orNull(string) }))),
  template: sometimes(fields({ name: string, language: string, parameters: strings })),
  mediaUrls: strings,
  tags,
  direction: word("OUTBOUND", "INBOUND"),
  segments: integer,
  priceMicros: micros,
  chargedMicros: micros,
  sandbox: boolean,
  errorCode: orNull(string),
  sendAt: sometimes(time),
  createdAt: time,
  updatedAt: time,
});

export const MessagePage = pageOf("MessagePage", "messages", Message, {
  total: sometimes(explained("Left out when `before` is given", integer)),
});

export const BatchResults = named("BatchResults", {
  results: listOf(
    named("BatchResult", {
      index: integer,
      status: explained("What `POST /messaging/send` would have answered", integer),
      replayed: explained("The item's own key had this answer already", boolean),
      receipt: orNull(Receipt),
      error: orNull(SendApiError),
    }),
  ),
  accepted: integer,
  refused: integer,
});

export const BatchPreview = named("BatchPreview", {
  results: listOf(
    named("ItemPreview", {
      index: integer,
      stored: explained(
        "The answer under the item's key, whatever it was for",
        orNull(fields({ status: integer, messageId: orNull(string), code: orNull(string) })),
      ),
      error: explained("A refusal that neither time nor money would lift", orNull(SendApiError)),
      segments: integer,
      priceMicros: micros,
      sandbox: boolean,
    }),
  ),
  availableMicros: explained(
    "Null if the plan is not prepaid, or the credential lacks `quotas.read`",
    orNull(integer),
  ),
  rateLimit: orNull(fields({ perSecond: Type.Number(), burst: integer })),
});

const VERIFICATION = {
  verificationId: string,
  status: word("PENDING", "VERIFIED", "EXPIRED", "FAILED"),
  channel: word("SMS", "EMAIL", "TELEGRAM"),
  to: address,
  checksLeft: integer,
  sandbox: boolean,
  resendAt: time,
  expiresAt: time,
};

export const Verification = named("Verification", {
  ...VERIFICATION,
  delivery: sometimes(explained("On a look-up", fields({ status, errorCode: orNull(string) }))),
  code: sometimes(explained("On a look-up, and only in the sandbox", string)),
});

export const CodeCheck = named("CodeCheck", { ...VERIFICATION, valid: boolean });

export const Template = named("Template", {
  id: string,
  templateId: string,
  channel: word("SMS", "EMAIL"),
  name: string,
  subject: orNull(string),
  bodyType: word("TEXT", "HTML"),
  body: string,
  status: word("APPROVED"),
});

export const TemplateList = named("TemplateList", { templates: listOf(Template) });

export const PhoneNumber = named("PhoneNumber", {
  id: integer,
  phoneNumber: string,
  messagingProfileId: orNull(integer),
  status: word("ACTIVE"),
  sandbox: boolean,
});

export const PhoneNumberPage = pageOf("PhoneNumberPage", "numbers", PhoneNumber);

export const Profile = named("Profile", {
  id: integer,
  name: string,
  webhookId: orNull(string),
  webhookUrl: orNull(string),
  webhookSecret: sometimes(explained("Shown once, when the URL is first set", string)),
  failoverUrl: orNull(string),
  allowedCountries: strings,
  optOutKeywords: strings,
  optOutReply: string,
  optInKeywords: strings,
  optInReply: string,
  helpKeywords: strings,
  helpReply: string,
});

export const ProfilePage = pageOf("ProfilePage", "profiles", Profile);

const WEBHOOK = {
  id: string,
  url: string,
  events: strings,
  messagingProfileId: orNull(integer),
  createdAt: time,
};

export const WebhookList = named("WebhookList", { webhooks: listOf(named("Webhook", WEBHOOK)) });

export const NewWebhook = named("NewWebhook", {
  ...WEBHOOK,
  secret: explained("Shown only now", string),
});

export const DeliveryPage = pageOf(
  "DeliveryPage",
  "deliveries",
  named("Delivery", {
    eventId: string,
    type: string,
    status: upperCase(DELIVERY_STATUSES),
    nextTryAt: orNull(time),
    tries: listOf(
      fields({
        at: time,
        status: sometimes(integer),
        error: sometimes(string),
        failover: sometimes(boolean),
      }),
    ),
    event: fields({}, { additionalProperties: true }),
  }),
);

export const Replayed = named("Replayed", { replayed: integer });

const happenings = new Set(EVENT_TYPES.map((type) => type.split(".")[1]));
happenings.delete("low");

export const SendApiEvent = named("SendApiEvent", {
  id: explained("The same on every delivery, so drop repeats by it", string),
  type: word(...EVENT_TYPES),
  created_at: time,
  org_id: string,
  data: Type.Partial(
    fields({
      id: explained("The message's. Every event but `balance.low` has one", string),
      type: word(...MESSAGE_TYPES),
      from: address,
      to: address,
      subject: orNull(string),
      status: string,
      ...Object.fromEntries([...happenings].map((name) => [`${name}_at`, time])),
      error_code: string,
      error_message: string,
      body: orNull(string),
      media_urls: strings,
      tags,
      sandbox: boolean,
      balance_micros: integer,
      threshold_micros: integer,
    }),
  ),
});
