import type { ProviderType } from "./provider.ts";
import { resend } from "./resend/index.ts";
import { smtp } from "./smtp/index.ts";
import { telegram } from "./telegram/index.ts";
import { telnyx } from "./telnyx/index.ts";
import { twilio } from "./twilio/index.ts";
import { whatsapp } from "./whatsapp/index.ts";

/** What `type:` can name in the configuration. */
export const PROVIDER_TYPES = new Map<string, ProviderType>(
  Object.entries({ twilio, telnyx, smtp, resend, whatsapp, telegram }),
);
