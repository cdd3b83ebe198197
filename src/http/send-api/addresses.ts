import { SENDER_ADDRESSES } from "../../accounts/sender-addresses.ts";
import { normalisePhone } from "../../recipients/phone.ts";
import { invalid } from "../api-error.ts";

export function parseFrom(typed: string): string {
  const from = SENDER_ADDRESSES.sms.normalise(typed);
  if (from) return from;
  throw invalid("from", `must be ${SENDER_ADDRESSES.sms.expected}`);
}

export function parseTo(typed: string): string {
  const to = normalisePhone(typed);
  if (to) return to;
  throw invalid("to", "must be a possible phone number with its country code, like +15557654321");
}
