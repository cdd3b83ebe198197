import Type from "typebox";
import { INTENTS } from "../../recipients/keywords.ts";
import type { CallbackReading, Inbound } from "../provider.ts";
import { jsonReader, maybe } from "../wire.ts";
import { MessageId } from "./fields.ts";

/** Telnyx acts on these by itself on every profile. HELP is not one until a profile adds it. */
const STOP_KEYWORDS = /^(stop|stop ?all|unsubscribe|cancel|end|quit)$/i;
const START_KEYWORDS = /^(start|unstop)$/i;

const Party = Type.Object({ phone_number: Type.String({ minLength: 1 }) });

const readEvent = jsonReader(
  Type.Object({
    data: Type.Object({
      payload: Type.Object({
        id: MessageId,
        type: maybe(Type.String()),
        from: Party,
        to: Type.Array(Party),
        text: maybe(Type.String()),
        media: maybe(Type.Array(Type.Object({ url: Type.String() }))),
        autoresponse_type: maybe(Type.String()),
        received_at: maybe(Type.String()),
      }),
    }),
  }),
);

export function readReply(event: Buffer): CallbackReading {
  const payload = readEvent(event)?.data.payload;
  if (!payload) return { kind: "malformed", reason: "A reply needs id, from and to." };
  const body = payload.text ?? "";
  const mediaUrls = payload.media?.map(({ url }) => url) ?? [];
  const autoresponse = payload.autoresponse_type?.toLowerCase();
  const intent = INTENTS.find((intent) => intent === autoresponse) ?? keywordIntent(body.trim());

  const reply: Inbound = {
    providerRef: payload.id,
    type: payload.type === "MMS" ? "mms" : "sms",
    from: payload.from.phone_number,
    to: payload.to.map(({ phone_number }) => phone_number),
    content: { body, mediaUrls },
    intent,
    answered: Boolean(autoresponse || intent),
    sentAtMs: Date.parse(payload.received_at ?? "") || undefined,
  };
  return { kind: "verified", inbound: [reply] };
}

function keywordIntent(text: string): Inbound["intent"] {
  if (STOP_KEYWORDS.test(text)) return "stop";
  return START_KEYWORDS.test(text) ? "start" : undefined;
}
