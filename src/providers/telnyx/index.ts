import Type from "typebox";
import { HttpEndpoint } from "../http-endpoint.ts";
import type { OutgoingText, ProviderType } from "../provider.ts";
import { baseUrlSetting, secretSetting } from "../wire.ts";
import { readCallback } from "./callbacks.ts";
import { outcomeOf } from "./outcomes.ts";
import { webhookUrl } from "./receipts.ts";
import { publicKeyOf } from "./signature.ts";

const TelnyxSettings = Type.Object({
  apiKey: secretSetting(),
  publicKey: Type.Optional(
    Type.String({
      pattern: "^[A-Za-z0-9+/]{43}=$",
      description: "the account's public key: 44 characters of base64",
    }),
  ),
  messagingProfileId: Type.Optional(
    Type.String({ format: "uuid", description: "a messaging profile's id, which is a UUID" }),
  ),
  baseUrl: baseUrlSetting(),
});

export const telnyx: ProviderType<typeof TelnyxSettings, OutgoingText> = {
  channels: ["sms"],
  settings: TelnyxSettings,
  callbacksNeed: "--public-url and publicKey",

  create(settings, { callbackUrl }) {
    const { apiKey, publicKey, messagingProfileId, baseUrl = "https://api.telnyx.com" } = settings;
    const headers = {
      authorization: `Bearer ${apiKey}`,
      "content-type": "application/json",
      accept: "application/json",
    };
    const endpoint = new HttpEndpoint(baseUrl);
    // Receipts are asked for only when they can be verified.
    const receipts =
      callbackUrl && publicKey ? { callbackUrl, key: publicKeyOf(publicKey) } : undefined;

    return {
      async send(message, deadlineMs) {
        const body = bodyOf(message, messagingProfileId, receipts?.callbackUrl);
        const result = await endpoint.post("/v2/messages", headers, body, deadlineMs);
        return result.kind === "answered" ? outcomeOf(result) : result;
      },
      readCallback: receipts && ((callback) => readCallback(callback, receipts.key, Date.now())),
      check: (timeoutMs) => endpoint.check("/v2/balance", headers, timeoutMs),
    };
  },
};

function bodyOf(
  { attempt, type, from, to, body, mediaUrls }: OutgoingText,
  profileId: string | undefined,
  callbackUrl: string | undefined,
): string {
  const hasMedia = mediaUrls.length > 0;
  return JSON.stringify({
    from,
    to,
    type: type === "mms" || hasMedia ? "MMS" : "SMS",
    text: body || undefined,
    media_urls: hasMedia ? mediaUrls : undefined,
    // A number already belongs to a profile, which need not be this one.
    messaging_profile_id: /^\+?\d+$/.test(from) ? undefined : profileId,
    webhook_url: callbackUrl && webhookUrl(callbackUrl, attempt),
  });
}
