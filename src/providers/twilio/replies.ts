import { INTENTS } from "../../recipients/keywords.ts";
import type { CallbackReading, Inbound } from "../provider.ts";

const CHANNEL_PREFIX = /^(whatsapp|rcs):/;

/** An SMS that is just one of these words gets Twilio's own answer. */
const TWILIO_KEYWORDS =
  /^(stop|stopall|unsubscribe|cancel|end|quit|revoke|optout|start|unstop|help|info)$/i;

const SAY_NOTHING = { contentType: "text/xml", body: "<Response/>" };

export function readReply(form: URLSearchParams): CallbackReading {
  const [providerRef, from, to] = ["MessageSid", "From", "To"].map((name) => form.get(name));
  if (!providerRef || !from || !to) {
    return { kind: "malformed", reason: "A reply needs MessageSid, From and To." };
  }
  const body = form.get("Body") ?? "";
  const mediaUrls = [...form].filter(([name]) => /^MediaUrl\d$/.test(name)).map(([, url]) => url);
  const channel = CHANNEL_PREFIX.exec(from)?.[1] as "whatsapp" | "rcs" | undefined;
  const intent = INTENTS.find((intent) => intent === form.get("OptOutType")?.toLowerCase());
  const service = form.get("MessagingServiceSid");

  const reply: Inbound = {
    providerRef,
    type: channel ?? (mediaUrls.length > 0 ? "mms" : "sms"),
    from: from.replace(CHANNEL_PREFIX, ""),
    to: [to.replace(CHANNEL_PREFIX, ""), ...(service ? [service] : [])],
    content: { body, mediaUrls },
    intent,
    answered: intent !== undefined || (!channel && TWILIO_KEYWORDS.test(body.trim())),
  };
  return { kind: "verified", inbound: [reply], answer: SAY_NOTHING };
}
