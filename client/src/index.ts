export * from "./errors.ts";
export type * from "./generated/inbox-api.ts";
export type * from "./generated/send-api.ts";
export { InboxClient, type InboxClientOptions } from "./inbox-client.ts";
export { keyFor } from "./keys.ts";
export { SendClient, type SendClientOptions } from "./send-client.ts";
export type { CallOptions, ConnectionOptions, Keyed, KeyedOptions } from "./transport.ts";
export {
  type IncomingWebhook,
  verifyInboxWebhook,
  verifySendWebhook,
  WebhookSignatureError,
} from "./webhooks.ts";
