import type { Channel } from "../db/tables.ts";
import { normalisePhone } from "../recipients/phone.ts";

export interface AddressForm {
  /** Completes "It must be …". */
  readonly expected: string;
  normalise(typed: string): string | undefined;
}

const SHORT_CODE = /^\d{5,6}$/;
const MESSAGING_SERVICE = /^MG[0-9a-fA-F]{32}$/;
const ALPHANUMERIC = /^(?=.*[A-Za-z])[A-Za-z0-9 &_+-]{1,11}$/;

const matching = (pattern: RegExp, text: string) => (pattern.test(text) ? text : undefined);

export const SENDER_ADDRESSES: Readonly<Record<Channel, AddressForm>> = {
  sms: {
    expected:
      "an international number such as +15551234567, a 5-6 digit short code, a name of up to 11 letters and digits, or a Messaging Service id",
    normalise(typed) {
      const text = typed.trim();
      return (
        normalisePhone(text) ??
        matching(SHORT_CODE, text) ??
        matching(MESSAGING_SERVICE, text) ??
        matching(ALPHANUMERIC, text)
      );
    },
  },
  rcs: {
    expected: "an agent id",
    normalise: (typed) => matching(/^[\w.@-]{1,128}$/, typed.trim()),
  },
  whatsapp: {
    expected: "an international number such as +15551234567",
    normalise: normalisePhone,
  },
  email: {
    expected: "an email address",
    normalise: (typed) =>
      matching(/^[^\s@<>,]{1,64}@[^\s@<>,]{1,189}$/, typed.trim().toLowerCase()),
  },
  telegram: {
    expected: "a bot's username",
    normalise: (typed) => matching(/^\w{5,32}$/, typed.trim().replace(/^@/, "").toLowerCase()),
  },
};

export const CHANNELS = Object.keys(SENDER_ADDRESSES) as Channel[];
