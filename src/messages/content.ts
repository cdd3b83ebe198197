import type { Channel, MessageType, Row } from "../db/tables.ts";

export const CHANNEL_OF: Readonly<Record<MessageType, Channel>> = {
  sms: "sms",
  mms: "sms",
  rcs: "rcs",
  whatsapp: "whatsapp",
  telegram: "telegram",
  email: "email",
};

export const MESSAGE_TYPES = Object.keys(CHANNEL_OF) as MessageType[];

/** The address is lower-case ASCII. The name may hold anything but a control character. */
export interface Mailbox {
  readonly address: string;
  readonly name?: string;
}

/** No address is in more than one of `to`, `cc` and `bcc`. */
export interface Email {
  readonly fromName?: string;
  readonly to: readonly Mailbox[];
  readonly cc: readonly Mailbox[];
  readonly bcc: readonly Mailbox[];
  readonly replyTo: readonly Mailbox[];
  readonly subject: string;
  readonly html?: string;
}

export const emailTo = (address: string, subject: string): Email => ({
  to: [{ address }],
  cc: [],
  bcc: [],
  replyTo: [],
  subject,
});

/** A WhatsApp template that the provider has approved. */
export interface Template {
  readonly name: string;
  readonly language: string;
  /** For the body's placeholders, in order. */
  readonly parameters: readonly string[];
}

export const TEMPLATE_NAME = /^\w{1,512}$/;
export const TEMPLATE_LANGUAGE = /^[a-z]{2,3}(_[A-Z]{2,3})?$/;

/** A nudge is stored without its sign-in link, which is added on the way to the provider. */
export interface NudgeTerms {
  /** Where the link leads. */
  readonly siteUrl: string;
  /** What one credit cost when it was accepted. */
  readonly creditMicros?: number;
  readonly cause?: "escalation" | "fallback";
}

/** The parts of a message that only some have. They are stored together, as JSON. */
export interface Extras {
  readonly mediaUrls?: readonly string[];
  readonly template?: Template;
  readonly email?: Email;
  readonly sendAtMs?: number;
  /** How long it stays worth sending, from `sendAtMs` or else from its acceptance. */
  readonly ttlMs?: number;
  /** Takes the place of `{{code}}` on the way to the provider. The text is stored without it. */
  readonly code?: string;
  /** It answers a keyword from someone who had opted out by then. */
  readonly despiteOptOut?: true;
  readonly nudge?: NudgeTerms;
}

export type Tags = readonly string[] | Readonly<Record<string, string>>;

/** What a caller asks to send, with its addresses normalised and its defaults filled in. */
export interface Content {
  readonly type: MessageType;
  readonly from: string;
  /** An email's first recipient. */
  readonly to: string;
  readonly body: string;
  readonly tags: Tags;
  readonly extras: Extras;
}

export const CODE_PLACEHOLDER = "{{code}}";

/** What is left of an address. It keeps its place, as attempts name recipients by number. */
export const ERASED = "";

const NO_EXTRAS: Extras = {};

export function extrasOf({ extras }: Pick<Row<"messages">, "extras">): Extras {
  return extras === null ? NO_EXTRAS : JSON.parse(extras);
}

/** Attempts and rulings name a recipient by its place in this list. */
export function recipientsOf(first: string, { email }: Extras): readonly string[] {
  return email ? [...email.to, ...email.cc, ...email.bcc].map(({ address }) => address) : [first];
}

export function withCode(text: string, { code }: Extras): string {
  return code ? text.replaceAll(CODE_PLACEHOLDER, code) : text;
}
