import Type from "typebox";
import { shortHash } from "../../support/hash.ts";
import type { Inbound } from "../provider.ts";
import { itemsOf, valueAt } from "./batch.ts";
import { MessageId } from "./outcomes.ts";

/** Where each type of message keeps what the person wrote or tapped. */
const TEXT_PATHS = [
  ["text", "body"],
  ["button", "text"],
  ["interactive", "button_reply", "title"],
  ["interactive", "list_reply", "title"],
  ["reaction", "emoji"],
  ["image", "caption"],
  ["video", "caption"],
  ["document", "caption"],
];

/** Meta's own notices, such as that of a changed number. */
const NOT_FROM_A_PERSON = new Set(["system", "request_welcome"]);

const WaId = Type.String({ pattern: "^\\d{1,20}$" });
const messagesIn = itemsOf(Type.Object({ id: MessageId, from: WaId, type: Type.String() }));
const preferencesIn = itemsOf(Type.Object({ wa_id: WaId, value: Type.Enum(["stop", "resume"]) }));

export function inboundOf(change: unknown): Inbound[] {
  const digits = textAt(change, "metadata", "display_phone_number")?.replace(/\D/g, "");
  const to = digits ? [`+${digits}`] : [];

  const replies = messagesIn(valueAt(change, "messages"))
    .filter(({ type }) => !NOT_FROM_A_PERSON.has(type))
    .map(
      (message): Inbound => ({
        providerRef: message.id,
        type: "whatsapp",
        from: `+${message.from}`,
        to,
        content: { body: TEXT_PATHS.map((path) => textAt(message, ...path)).find(Boolean) ?? "" },
        sentAtMs: timeOf(message),
      }),
    );

  const preferences = preferencesIn(valueAt(change, "user_preferences")).map(
    (preference): Inbound => {
      const { wa_id: waId, value } = preference;
      const sentAtMs = timeOf(preference);
      return {
        // Meta gives it no id, and a repeat must get the same one.
        providerRef: `preference_${shortHash(`${digits} ${waId} ${value} ${sentAtMs}`)}`,
        type: "whatsapp",
        from: `+${waId}`,
        to,
        intent: value === "stop" ? "stop" : "start",
        sentAtMs,
      };
    },
  );
  return [...replies, ...preferences];
}

function textAt(value: unknown, ...path: readonly string[]): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === "string" ? found : undefined;
}

/** Meta writes seconds, sometimes as a string and sometimes as a number. */
function timeOf(item: unknown): number | undefined {
  const written = valueAt(item, "timestamp");
  const seconds = typeof written === "string" || typeof written === "number" ? Number(written) : 0;
  return Number.isInteger(seconds) && seconds > 0 && seconds < 1e10 ? seconds * 1000 : undefined;
}
