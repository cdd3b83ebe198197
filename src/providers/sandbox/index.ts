import { SANDBOX } from "../../accounts/routes.ts";
import { CHANNELS } from "../../accounts/sender-addresses.ts";
import { rehearsalFor } from "../../messages/rehearsals.ts";
import type { ConfiguredProvider, Outgoing, SendOutcome } from "../provider.ts";

/** Sends nothing, and reports a delivery unless the recipient asks for a mishap. All else about a sandbox send is real. */
export const sandbox: ConfiguredProvider = {
  name: SANDBOX,
  type: { channels: CHANNELS },
  concurrency: 256,
  timeoutMs: 1000,
  provider: {
    send: async (message) => outcomeOf(message),
    check: async () => undefined,
  },
};

function outcomeOf(message: Outgoing): SendOutcome {
  switch (rehearsalFor((message.type === "email" ? message.recipients[0] : message.to) ?? "")) {
    case "undelivered":
      return { kind: "accepted", receipt: { outcome: "undelivered", code: "30003" } };
    case "provider-unknown":
    case "interrupted":
      // One account's rehearsals must not open the circuit on everyone's sandbox.
      return { kind: "unknown", code: "timeout", recipientOnly: true };
    default:
      return { kind: "accepted", receipt: { outcome: "delivered" } };
  }
}
