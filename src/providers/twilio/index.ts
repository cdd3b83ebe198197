import { HttpEndpoint } from "../http-endpoint.ts";
import type { OutgoingText, ProviderType } from "../provider.ts";
import { readCallback, statusCallbackUrl } from "./callbacks.ts";
import { outcomeOf } from "./outcomes.ts";
import { authorizationOf, TwilioSettings } from "./settings.ts";

export const twilio: ProviderType<typeof TwilioSettings, OutgoingText> = {
  channels: ["sms", "rcs", "whatsapp"],
  settings: TwilioSettings,
  callbacksNeed: "--public-url and authToken",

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
        ((callback) => readCallback(callback, receipts.callbackUrl, receipts.authToken)),
      check: (timeoutMs) => endpoint.check(`${path}?PageSize=1`, headers, timeoutMs),
    };
  },
};

function formOf(message: OutgoingText, callbackUrl: string | undefined): string {
  const { type, from, template } = message;
  // Without `rcs:` on the recipient, Twilio would fall back to an SMS that nobody asked for.
  const prefix = type === "rcs" || type === "whatsapp" ? `${type}:` : "";
  const form = new URLSearchParams();
  form.append("To", prefix + message.to);
  if (/^MG\w{32}$/.test(from)) form.append("MessagingServiceSid", from);
  else form.append("From", prefix + from);
  if (template) {
    const numbered = template.parameters.map((value, index) => [index + 1, value]);
    form.append("ContentSid", template.name);
    form.append("ContentVariables", JSON.stringify(Object.fromEntries(numbered)));
  }
  if (message.body) form.append("Body", message.body);
  for (const url of message.mediaUrls) form.append("MediaUrl", url);
  if (callbackUrl) form.append("StatusCallback", statusCallbackUrl(callbackUrl, message.attempt));
  return form.toString();
}
