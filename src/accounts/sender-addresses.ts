import type { Channel } from "../db/tables.ts";
import { type AddressForm, matching, RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { normalisePhone } from "../recipients/phone.ts";

const SHORT_CODE = /^\d{5,6}$/;
const MESSAGING_SERVICE = /^MG[0-9a-fA-F]{32}$/;
const ALPHANUMERIC = /^(?=.*[A-Za-z])[A-Za-z0-9 &_+-]{1,11}$/;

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
    expected: "an agent id, or a Messaging Service id",
    normalise: (typed) => normalisePhone(typed) ?? matching(/^[\w.@-]{1,128}$/, typed.trim()),
  },
  whatsapp: RECIPIENT_ADDRESSES.whatsapp,
  email: RECIPIENT_ADDRESSES.email,
  telegram: {
    expected: "a bot's username",
    normalise: (typed) => matching(/^\w{5,32}$/, typed.trim().replace(/^@/, "").toLowerCase()),
  },
};

export const CHANNELS = Object.keys(SENDER_ADDRESSES) as Channel[];
