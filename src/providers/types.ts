import type { ProviderType } from "./provider.ts";
import { twilio } from "./twilio/index.ts";

/** What `type:` can name in the configuration. */
export const PROVIDER_TYPES = new Map<string, ProviderType>([["twilio", twilio]]);
