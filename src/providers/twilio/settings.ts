import Type, { type Static } from "typebox";
import { SettingError } from "../provider.ts";
import { baseUrlSetting, secretSetting } from "../wire.ts";

export const TwilioSettings = Type.Object({
  accountSid: Type.String({ pattern: "^AC\\w+$", description: "the id that starts with AC" }),
  authToken: Type.Optional(secretSetting()),
  apiKeySid: Type.Optional(
    Type.String({ pattern: "^SK\\w+$", description: "the id that starts with SK" }),
  ),
  apiKeySecret: Type.Optional(secretSetting()),
  baseUrl: baseUrlSetting(),
});

export type TwilioSettings = Static<typeof TwilioSettings>;

/** An API key is preferred. The auth token is then used only to verify receipts. */
export function authorizationOf(settings: TwilioSettings): string {
  const { accountSid, authToken, apiKeySid, apiKeySecret } = settings;
  if (apiKeySid && !apiKeySecret)
    throw new SettingError("apiKeySecret", "is needed with apiKeySid");
  if (apiKeySecret && !apiKeySid)
    throw new SettingError("apiKeySid", "is needed with apiKeySecret");
  if (!apiKeySid && !authToken) {
    throw new SettingError("authToken", "is missing. Give it, or apiKeySid and apiKeySecret");
  }
  const login = apiKeySid ? `${apiKeySid}:${apiKeySecret}` : `${accountSid}:${authToken}`;
  return `Basic ${Buffer.from(login).toString("base64")}`;
}
