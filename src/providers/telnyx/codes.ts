import type { TelnyxError } from "./fields.ts";

const OUR_CODES: Readonly<Record<string, string>> = {
  40001: "30006", // Not routable.
  40002: "30007", // Taken for spam, for now.
  40003: "30007", // Taken for spam, for good.
  40004: "30008", // The carrier refused, and gave no reason.
  40008: "30008", // Undeliverable.
  40012: "30005", // The carrier knows no such number.
  40013: "21611", // The carrier refused the sending number.
  40015: "30007", // Caught by Telnyx's own spam filter.
  40017: "30007", // Caught by AT&T's.
  40100: "21611", // The number is not enabled for messaging.
  40300: "21610", // The recipient sent STOP.
  40305: "21611", // The sender is not on a profile.
  40306: "21611", // The profile has no alphanumeric sender.
  40322: "30007", // Blocked for its content.
};

/** Only five digits pass, so that nothing else from the body can reach a log. */
export const telnyxCodeOf = (error: TelnyxError | undefined): string | undefined =>
  /^\d{5}$/.exec(String(error?.code))?.[0];

export const ourCode = (telnyxCode: string): string =>
  OUR_CODES[telnyxCode] ?? `telnyx_${telnyxCode}`;

/** For a message that Telnyx took and could not deliver. */
export function deliveryCode(error: TelnyxError | undefined): string {
  const code = telnyxCodeOf(error);
  // On a receipt 40300 has other meanings too, and only the title tells them apart.
  if (code === "40300" && !/\bstop\b/i.test(error?.title ?? "")) return "telnyx_40300";
  return code ? ourCode(code) : "30008";
}
