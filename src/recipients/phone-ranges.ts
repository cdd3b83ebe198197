import { type NumberType, parsePhoneNumberFromString } from "libphonenumber-js/max";

const REFUSED_TYPES = new Set<NumberType>([
  "PREMIUM_RATE",
  "TOLL_FREE",
  "SHARED_COST",
  "VOICEMAIL",
  "UAN",
]);

/** Satellite and other worldwide networks. */
const REFUSED_CODES = /^\+(800|808|870|878|881|882|883|888|979)/;

/** An E.164 number that is nobody's handset, or that earns its owner a fee for each text. */
export function isInRefusedRange(phone: string): boolean {
  return (
    REFUSED_CODES.test(phone) || REFUSED_TYPES.has(parsePhoneNumberFromString(phone)?.getType())
  );
}
