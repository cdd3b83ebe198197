import Type from "typebox";
import { type HttpAnswer, retryAfterMs } from "../http-endpoint.ts";
import { CREDENTIALS_REFUSED, type SendOutcome } from "../provider.ts";
import { jsonReader } from "../wire.ts";

export const MessageId = Type.String({ pattern: "^[\\x21-\\x7e]{1,256}$" });

/** The token is wrong, expired or short of a permission, or (33) the number is gone. */
const CREDENTIAL_ERRORS = new Set([0, 3, 10, 33, 190, 131005]);
const THROTTLES = new Set([4, 80007, 130429]);

/** These stop the whole number, whatever the message. */
const ACCOUNT_FAULTS = new Set([
  368, // Blocked under Meta's policies.
  131031, // Locked.
  131042, // Payment is not in order.
  131045, // Wrongly registered.
  131048, // Restricted after spam reports.
  131057, // Under maintenance.
  133010, // Not registered.
]);

/** Beside the template errors, 132000 to 132999. */
const REFUSALS = new Set([
  100, // A bad parameter, as are the next two.
  131008,
  131009,
  130472, // The recipient is held back for an experiment.
  130497, // The recipient's country is closed to this business.
  131021, // The recipient is the sender.
  131026,
  131030, // A test number may not write to this recipient.
  131047, // Only a template may go, 24 hours after the person last wrote.
  131049,
  131050,
  131051, // The type of message is not supported.
]);

const OUR_CODES: Readonly<Record<number, string>> = {
  131026: "30003", // Undeliverable.
  131049: "30007", // Meta chose not to deliver it.
  131050: "21610", // The person has stopped marketing messages.
};

const TOO_OFTEN_TO_ONE_RECIPIENT = 131056;
// Meta lets about one message through to a recipient in this time.
const RECIPIENT_PAUSE_MS = 6000;

export const ourCode = (metaCode: number): string => OUR_CODES[metaCode] ?? `whatsapp_${metaCode}`;

const readSuccess = jsonReader(
  Type.Object({ messages: Type.Array(Type.Object({ id: MessageId })) }),
);
const readError = jsonReader(
  Type.Object({
    error: Type.Object({
      code: Type.Integer(),
      type: Type.String(),
      error_subcode: Type.Optional(Type.Unknown()),
    }),
  }),
);

export function outcomeOf(answer: HttpAnswer): SendOutcome {
  const { status, body } = answer;
  if (status < 300) {
    // A message held for a quality check is accepted too: its status tells the rest.
    const providerRef = readSuccess(body)?.messages[0]?.id;
    if (providerRef || body === undefined) return { kind: "accepted", providerRef };
  }
  const error = status >= 400 && status < 500 ? readError(body)?.error : undefined;
  if (!error) return { kind: "unknown", code: `http_${status}` };

  // Meta answers 400 to nearly everything, so only its code tells the cases apart.
  const metaCode = error.code;
  const code = ourCode(metaCode);
  const isPermission = metaCode >= 200 && metaCode <= 299;
  const isWrongNumberId = metaCode === 100 && error.error_subcode === 33;
  if (CREDENTIAL_ERRORS.has(metaCode) || isPermission || isWrongNumberId) {
    return CREDENTIALS_REFUSED;
  }
  if (THROTTLES.has(metaCode)) {
    return { kind: "unavailable", code: "throttled", retryAfterMs: retryAfterMs(answer) };
  }
  if (metaCode === TOO_OFTEN_TO_ONE_RECIPIENT) {
    const pauseMs = retryAfterMs(answer) ?? RECIPIENT_PAUSE_MS;
    return { kind: "unavailable", code, retryAfterMs: pauseMs, recipientOnly: true };
  }
  if (ACCOUNT_FAULTS.has(metaCode)) return { kind: "unavailable", code };
  const isTemplateError = metaCode >= 132000 && metaCode <= 132999;
  return { kind: REFUSALS.has(metaCode) || isTemplateError ? "rejected" : "unknown", code };
}
