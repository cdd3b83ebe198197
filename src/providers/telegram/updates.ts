import Type, { type Static } from "typebox";
import type { Callback, CallbackReading, Inbound } from "../provider.ts";
import { jsonReader, sameBytes } from "../wire.ts";

/** A command may name the bot, and a link that opens the chat puts its own text after `/start`. */
const COMMAND = /^\/(start|stop|help)(?:@\w+)?(?:\s|$)/i;

/** In a private chat, the bot's status changes only when it is blocked or unblocked. */
const INTENT_OF_STATUS = new Map<string, Inbound["intent"]>([
  ["kicked", "stop"],
  ["member", "start"],
]);

const EVENT_FIELDS = {
  chat: Type.Object({ id: Type.Integer(), type: Type.String() }),
  date: Type.Integer(),
};

const Update = Type.Object({
  update_id: Type.Integer(),
  message: Type.Optional(
    Type.Object({
      ...EVENT_FIELDS,
      text: Type.Optional(Type.String()),
      caption: Type.Optional(Type.String()),
    }),
  ),
  my_chat_member: Type.Optional(
    Type.Object({ ...EVENT_FIELDS, new_chat_member: Type.Object({ status: Type.String() }) }),
  ),
});

const parseUpdate = jsonReader(Update);

export function readUpdate({ headers, body }: Callback, secret: Buffer): CallbackReading {
  const given = headers["x-telegram-bot-api-secret-token"];
  if (typeof given !== "string" || !sameBytes(Buffer.from(given), secret))
    return { kind: "forged" };

  const update = parseUpdate(body);
  if (!update) return { kind: "malformed", reason: "The body is not an update." };
  const event = update.message ?? update.my_chat_member;
  const meaning = meaningOf(update);
  // One member's /stop must not silence a whole group.
  if (event?.chat.type !== "private" || !meaning) return { kind: "verified" };

  const inbound: Inbound = {
    // After a quiet week Telegram starts its ids again at random, so one alone could recur.
    providerRef: `${update.update_id}-${event.date}`,
    type: "telegram",
    from: String(event.chat.id),
    to: [],
    sentAtMs: event.date * 1000,
    ...meaning,
  };
  return { kind: "verified", inbound: [inbound] };
}

function meaningOf(update: Static<typeof Update>): Pick<Inbound, "content" | "intent"> | undefined {
  if (update.message) {
    const { text = "", caption = "" } = update.message;
    const intent = COMMAND.exec(text)?.[1]?.toLowerCase() as Inbound["intent"];
    // Attachments are left out: a file's URL holds the bot's token.
    return { content: { body: text || caption }, intent };
  }
  const intent = INTENT_OF_STATUS.get(update.my_chat_member?.new_chat_member.status ?? "");
  return intent && { intent };
}
