import type { Channel } from "../db/tables.ts";
import { normaliseEmail } from "./email.ts";
import { normalisePhone } from "./phone.ts";

export interface AddressForm {
  /** Completes "It must be …". */
  readonly expected: string;
  normalise(typed: string): string | undefined;
}

export const matching = (pattern: RegExp, text: string) => (pattern.test(text) ? text : undefined);

const PHONE: AddressForm = {
  expected: "a possible phone number with its country code, like +15557654321",
  normalise: normalisePhone,
};

export const RECIPIENT_ADDRESSES: Readonly<Record<Channel, AddressForm>> = {
  sms: PHONE,
  rcs: PHONE,
  whatsapp: {
    ...PHONE,
    normalise: (typed) =>
      modernised(normalisePhone(typed.replace(/^\s*\+521(?=\d{10}\s*$)/, "+52"))),
  },
  email: { expected: "an email address, like ada@example.com", normalise: normaliseEmail },
  telegram: {
    expected: "a chat id, like 123456789, or a channel's @name",
    normalise: (typed) => matching(/^(-?[1-9]\d{0,15}|@\w{4,32})$/, typed.trim().toLowerCase()),
  },
};

// WhatsApp still knows many people by their number from before Mexico dropped its mobile 1 and
// Brazil added its mobile 9. Both spellings must be one recipient, or a STOP would be missed.
function modernised(phone: string | undefined): string | undefined {
  return phone?.replace(/^(\+55\d\d)([6-9]\d{7})$/, (_, area, line) => `${area}9${line}`);
}
