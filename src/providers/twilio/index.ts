import { HttpEndpoint } from "../http-endpoint.ts";
import type { Outgoing, ProviderType } from "../provider.ts";
import { readStatusCallback, statusCallbackUrl } from "./callbacks.ts";
import { outcomeOf } from "./outcomes.ts";
import { authorizationOf, TwilioSettings } from "./settings.ts";

export const twilio: ProviderType<typeof TwilioSettings> = {
  channels: ["sms"],
  settings: TwilioSettings,

  create(settings, { callbackUrl }) {
    const { accountSid, authToken, baseUrl = "https://api.twilio.com" } = settings;
    const headers = {
      authorization: authorizationOf(settings),
      "content-type": "application/x-www-form-urlencoded",
      accept: "application/json",
    };
    const endpoint = new HttpEndpoint(baseUrl);
    const path = `/2010-04-01/Accounts/${accountSid}/Messages.json`;
    // Receipts are asked for only when they can be verified.
    const receipts = callbackUrl && authToken ? { callbackUrl, authToken } : undefined;

    return {
      async send(message, deadlineMs) {
        const form = formOf(message, receipts?.callbackUrl);
        const result = await endpoint.post(path, headers, form, deadlineMs);
        return result.kind === "answered" ? outcomeOf(result) : result;
      },
      readCallback:
        receipts &&
        ((callback) => readStatusCallback(callback, receipts.callbackUrl, receipts.authToken)),
      close: () => endpoint.close(),
    };
  },
};

function formOf(message: Outgoing, callbackUrl: string | undefined): string {
  const form = new URLSearchParams();
  form.append("To", message.to);
  form.append(/^MG\w{32}$/.test(message.from) ? "MessagingServiceSid" : "From", message.from);
  if (message.body) form.append("Body", message.body);
  for (const url of message.mediaUrls) form.append("MediaUrl", url);
  if (callbackUrl) form.append("StatusCallback", statusCallbackUrl(callbackUrl, message.attempt));
  return form.toString();
}
