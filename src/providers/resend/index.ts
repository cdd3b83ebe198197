import Type from "typebox";
import { shortHash } from "../../support/hash.ts";
import { HttpEndpoint } from "../http-endpoint.ts";
import type { OutgoingEmail, ProviderType } from "../provider.ts";
import { attemptLabel, baseUrlSetting, secretSetting } from "../wire.ts";
import { readEvent } from "./events.ts";
import { outcomeOf } from "./outcomes.ts";
import { requestOf } from "./request.ts";
import { isSigned, signingKeyOf } from "./signature.ts";

// Resend keeps a key for 24 hours, and after that a replay would send again.
const REPLAY_WINDOW_MS = 23 * 60 * 60 * 1000;

const ResendSettings = Type.Object({
  apiKey: secretSetting(),
  webhookSecret: Type.Optional(
    Type.String({
      pattern: "^whsec_[A-Za-z0-9+/]{16,}={0,2}$",
      description: "the signing secret that starts with whsec_",
    }),
  ),
  baseUrl: baseUrlSetting(),
});

export const resend: ProviderType<typeof ResendSettings, OutgoingEmail> = {
  channels: ["email"],
  settings: ResendSettings,
  callbacksNeed: "webhookSecret",

  create({ apiKey, webhookSecret, baseUrl = "https://api.resend.com" }) {
    const usualHeaders = {
      authorization: `Bearer ${apiKey}`,
      "content-type": "application/json",
      // Resend turns away a request without one, and undici sends none.
      "user-agent": "sendonce",
    };
    const endpoint = new HttpEndpoint(baseUrl);
    const signingKey = webhookSecret ? signingKeyOf(webhookSecret) : undefined;

    return {
      async send(email, deadlineMs) {
        const headers = { ...usualHeaders, "idempotency-key": attemptLabel(email.attempt) };
        const result = await endpoint.post("/emails", headers, requestOf(email), deadlineMs);
        return result.kind === "answered" ? outcomeOf(result) : result;
      },
      readCallback:
        signingKey &&
        ((callback) =>
          isSigned(callback, signingKey, Date.now())
            ? readEvent(callback.body)
            : { kind: "forged" }),
      deduplication: { windowMs: REPLAY_WINDOW_MS, scope: shortHash(`${baseUrl} ${apiKey}`) },
      // A key that may only send is refused here, in words of its own.
      check: (timeoutMs) =>
        endpoint.check("/domains", usualHeaders, timeoutMs, /restricted_api_key/),
    };
  },
};
