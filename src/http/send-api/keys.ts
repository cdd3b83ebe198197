import type { KeyPolicy } from "../../idempotency/keys.ts";
import { DAY_MS } from "../../support/clock.ts";
import { ApiError } from "../api-error.ts";

export const SEND_API_KEYS: KeyPolicy = {
  scope: "send",
  keepMs: 90 * DAY_MS,
  storesRefusals: true,
};

/** Node joins repeated headers with ", ", so two keys are refused for the space. */
export function keyFormatError(
  key: string | string[] | undefined,
  name = "Idempotency-Key",
): ApiError | undefined {
  if (key === undefined || /^[\x21-\x7e]{1,128}$/.test(String(key))) return undefined;
  const message = `${name} must be 1 to 128 printable ASCII characters, with no spaces.`;
  return new ApiError(400, "invalid_idempotency_key", message);
}
