import Type from "typebox";
import { HttpEndpoint } from "../http-endpoint.ts";
import type { OutgoingText, ProviderType } from "../provider.ts";
import { baseUrlSetting } from "../wire.ts";
import { outcomeOf } from "./outcomes.ts";
import { ThrottledChats } from "./throttled-chats.ts";
import { readUpdate } from "./updates.ts";

const TelegramSettings = Type.Object({
  // It goes into the path, where any other character could change the URL's meaning.
  botToken: Type.String({
    pattern: "^\\d+:[\\w-]+$",
    description: "the token from BotFather: digits, a colon and the secret",
  }),
  webhookSecret: Type.Optional(
    Type.String({ pattern: "^[\\w-]{1,256}$", description: "1 to 256 letters, digits, _ or -" }),
  ),
  baseUrl: baseUrlSetting(),
});

const HEADERS = { "content-type": "application/json", accept: "application/json" };

export const telegram: ProviderType<typeof TelegramSettings, OutgoingText> = {
  channels: ["telegram"],
  settings: TelegramSettings,
  callbacksNeed: "webhookSecret",

  create({ botToken, webhookSecret, baseUrl = "https://api.telegram.org" }) {
    const endpoint = new HttpEndpoint(baseUrl);
    const path = `/bot${botToken}/sendMessage`;
    const throttled = new ThrottledChats();
    const secret = webhookSecret ? Buffer.from(webhookSecret) : undefined;

    return {
      async send({ to, body }, deadlineMs) {
        // With no `parse_mode`, nothing in the text is read as markup.
        const request = JSON.stringify({ chat_id: to, text: body });
        const result = await endpoint.post(path, HEADERS, request, deadlineMs);
        return result.kind === "answered" ? throttled.judge(to, outcomeOf(result)) : result;
      },
      readCallback: secret && ((callback) => readUpdate(callback, secret)),
      check: (timeoutMs) => endpoint.check(`/bot${botToken}/getMe`, HEADERS, timeoutMs),
    };
  },
};
