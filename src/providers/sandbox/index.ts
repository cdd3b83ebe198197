import { SANDBOX } from "../../accounts/routes.ts";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import type { ConfiguredProvider } from "../provider.ts";

/** Reports every message delivered, and sends none. All else about a sandbox send is real. */
export const sandbox: ConfiguredProvider = {
  name: SANDBOX,
  type: { channels: CHANNELS },
  concurrency: 256,
  timeoutMs: 1000,
  provider: {
    send: async () => ({ kind: "accepted", delivered: true }),
    check: async () => undefined,
    close: async () => {},
  },
};
