import Type from "typebox";
import type { Template } from "../../messages/content.ts";
import { HttpEndpoint } from "../http-endpoint.ts";
import type { OutgoingText, ProviderType } from "../provider.ts";
import { attemptLabel, baseUrlSetting, secretSetting } from "../wire.ts";
import { readCallback, readHandshake } from "./callbacks.ts";
import { outcomeOf } from "./outcomes.ts";

const WhatsAppSettings = Type.Object({
  phoneNumberId: Type.String({
    pattern: "^\\d+$",
    description: "Meta's id for the number, in digits",
  }),
  accessToken: secretSetting(),
  appSecret: Type.Optional(secretSetting()),
  verifyToken: Type.Optional(secretSetting()),
  apiVersion: Type.Optional(
    Type.String({ pattern: "^v\\d+\\.\\d+$", description: "a version like v23.0" }),
  ),
  baseUrl: baseUrlSetting(),
});

export const whatsapp: ProviderType<typeof WhatsAppSettings, OutgoingText> = {
  channels: ["whatsapp"],
  settings: WhatsAppSettings,
  callbacksNeed: "appSecret and verifyToken",

  create(settings) {
    const { phoneNumberId, accessToken, appSecret, verifyToken } = settings;
    const { apiVersion = "v23.0", baseUrl = "https://graph.facebook.com" } = settings;
    const headers = { authorization: `Bearer ${accessToken}`, "content-type": "application/json" };
    const endpoint = new HttpEndpoint(baseUrl);
    const path = `/${apiVersion}/${phoneNumberId}/messages`;

    return {
      async send(message, deadlineMs) {
        const result = await endpoint.post(path, headers, requestOf(message), deadlineMs);
        return result.kind === "answered" ? outcomeOf(result) : result;
      },
      readCallback: appSecret ? (callback) => readCallback(callback, appSecret) : undefined,
      readHandshake: verifyToken ? (query) => readHandshake(query, verifyToken) : undefined,
      check: (timeoutMs) => endpoint.check(`/${apiVersion}/${phoneNumberId}`, headers, timeoutMs),
    };
  },
};

function requestOf({ attempt, to, body, template }: OutgoingText): string {
  return JSON.stringify({
    messaging_product: "whatsapp",
    recipient_type: "individual",
    to,
    type: template ? "template" : "text",
    text: template ? undefined : { body },
    template: template && templateOf(template),
    biz_opaque_callback_data: attemptLabel(attempt),
  });
}

function templateOf({ name, language, parameters }: Template) {
  const body = { type: "body", parameters: parameters.map((text) => ({ type: "text", text })) };
  return {
    name,
    language: { policy: "deterministic", code: language },
    components: parameters.length > 0 ? [body] : undefined,
  };
}
