import type { NodemailerError } from "nodemailer/lib/errors";
import {
  type CallOutcome,
  CREDENTIALS_REFUSED,
  type Refused,
  type SendOutcome,
} from "../provider.ts";
import { readRecipientRefusal, readRefusal } from "./replies.ts";
import type { Handover } from "./session.ts";

const OUR_CODES: Readonly<Record<string, string>> = {
  ECONNECTION: "connection_lost",
  ECONNRESET: "connection_lost",
  EPIPE: "connection_lost",
  EPROTOCOL: "bad_reply",
  ETIMEDOUT: "timeout",
  ETLS: "tls_failed",
};

export function outcomeOf(handover: Handover, recipients: readonly string[]): SendOutcome {
  if (handover.refusals.size === 0) return outcomeOfRest(handover);
  const refused = new Map<string, Refused>();
  for (const [address, reply] of handover.refusals)
    refused.set(address, readRecipientRefusal(reply));
  const isAnyLeft = recipients.some((address) => !refused.has(address));
  return { ...(isAnyLeft ? outcomeOfRest(handover) : summaryOf([...refused.values()])), refused };
}

function outcomeOfRest({ ending, dotLeft }: Handover): CallOutcome {
  const kind = dotLeft ? "unknown" : "unavailable";
  switch (ending.kind) {
    case "confirmed":
      // A server that confirms a mail before its end is out of step, and may have done anything.
      if (!dotLeft) return { kind: "unknown", code: "bad_reply" };
      return {
        kind: "accepted",
        providerRef: /queued as ([\w-]{1,64})(?!\S)/i.exec(ending.reply)?.[1],
      };
    case "failed":
      return verdictOf(ending.error) ?? { kind, code: codeOf(ending.error) };
    case "cut":
      return { kind, code: ending.code };
  }
}

/** A refusal of the login or the mail. One of the greeting, EHLO or STARTTLS fails no message. */
function verdictOf({ code, command, response }: NodemailerError): Refused | undefined {
  if (code === "EAUTH") return response?.startsWith("4") ? undefined : CREDENTIALS_REFUSED;
  if (code !== "EENVELOPE" && code !== "EMESSAGE") return undefined;
  if (response) return readRefusal(response);
  // nodemailer's own checks, made before it writes: the addresses, and the size that EHLO allows.
  return { kind: "rejected", code: command === "API" ? "invalid_address" : "too_large" };
}

function codeOf({ code, originalCode, response }: NodemailerError): string {
  if (response) return readRefusal(response)?.code ?? "bad_reply";
  const cause = originalCode ?? code ?? "connection_failed";
  return OUR_CODES[cause] ?? cause;
}

/** With every address refused, the call's own outcome tells only how the server is. */
function summaryOf(refusals: readonly Refused[]): Refused {
  const waiting = refusals.filter((refusal) => refusal.kind === "unavailable");
  const worst = waiting.find((refusal) => !refusal.recipientOnly) ?? waiting[0];
  // Never `bounced`, which belongs to one address.
  return worst ?? { kind: "rejected", code: refusals[0]?.code ?? "bad_reply" };
}
