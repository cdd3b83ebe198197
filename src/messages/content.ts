import type { Channel, MessageType } from "../db/tables.ts";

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

/** A WhatsApp template that the provider has approved. */
export interface Template {
  readonly name: string;
  readonly language: string;
  /** For the body's placeholders, in order. */
  readonly parameters: readonly string[];
}
