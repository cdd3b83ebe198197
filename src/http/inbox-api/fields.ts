import type { Reader } from "../../db/reader.ts";
import { RECIPIENT_ADDRESSES } from "../../recipients/addresses.ts";
import { personOf } from "../../recipients/directory.ts";
import type { Contact } from "../../recipients/opt-outs.ts";
import { isInRefusedRange } from "../../recipients/phone-ranges.ts";
import { ApiError, invalid } from "../api-error.ts";
import { assertStorable } from "../validation.ts";

export function parsePerson(
  reader: Reader,
  accountId: number,
  path: string,
  typed: string,
): Contact {
  assertStorable(path, typed);
  const { normalise, expected } = RECIPIENT_ADDRESSES.email;
  const email = normalise(typed);
  if (!email) throw invalid(path, `must be ${expected}`);
  return personOf(reader, accountId, email);
}

export const IN_PATH = "The address in the path";

export function parsePhone(path: string, typed: string): string {
  assertStorable(path, typed);
  const { normalise, expected } = RECIPIENT_ADDRESSES.sms;
  const phone = normalise(typed);
  if (phone && !isInRefusedRange(phone)) return phone;
  const problem = phone
    ? "must be a person's own number, and not a premium-rate, toll-free, service or satellite one"
    : `must be ${expected}`;
  throw new ApiError(422, "sms.phone_invalid", `${path} ${problem}.`);
}
