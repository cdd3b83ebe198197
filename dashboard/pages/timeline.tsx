import type { ComponentChildren as Children } from "preact";
import { explain } from "../../src/messages/explanations.ts";
import type { OutputOf } from "../lib/api.ts";
import { count, duration, formatDollars, label, moment } from "../lib/format.ts";
import { linkTo } from "../lib/route.ts";
import type { Tone } from "../parts/layout.tsx";
import { causeOf } from "./resolve.tsx";
import { describeTries } from "./webhook.tsx";

type Happening = OutputOf<"message show">["timeline"][number];
type Entry = readonly [tone: Tone, title: string, detail?: Children];
type Credential = { readonly id: string; readonly name: string | null } | null;

export function credentialName(credential: Credential): string {
  if (!credential) return "Sendonce";
  return credential.id === "operator"
    ? "The dashboard"
    : `The credential “${credential.name ?? credential.id}”`;
}

const OUTCOMES: Readonly<Record<string, readonly [Tone, string]>> = {
  sent: ["busy", "took it"],
  delivered: ["good", "reported it delivered"],
  read: ["good", "reported it read"],
  undelivered: ["bad", "reported it undelivered"],
  rejected: ["bad", "refused it"],
  unavailable: ["warn", "was unavailable, and certainly sent nothing"],
  unknown: ["warn", "may or may not have taken it"],
};

const RULINGS: Readonly<Record<string, string>> = {
  sent: "Marked as sent",
  failed: "Marked as failed",
  resend: "Told to send it again",
};
const ENTRIES: Readonly<Record<string, string>> = {
  reserve: "Reserved",
  release: "Released",
  charge: "Charged",
  refund: "Refunded",
};

const joined = (...parts: readonly (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join(" · ");
const often = (times: number) => (times > 1 ? ` ${count(times)} times` : "");
const caller = (credential: Credential) =>
  joined(credentialName(credential), credential?.name && credential.id);

function entryOf(happening: Happening, isInbound: boolean): Entry {
  switch (happening.kind) {
    case "request":
      if (isInbound) return ["plain", "Received"];
      return [
        "busy",
        "Accepted",
        happening.credential && joined(caller(happening.credential), !happening.hasKey && "no key"),
      ];
    case "replay":
      return [
        "good",
        `Retried${often(happening.times)}, and nothing new was sent`,
        caller(happening.credential),
      ];
    case "conflict":
      return [
        "warn",
        `Its key came with other content${often(happening.times)}, which was refused`,
        caller(happening.credential),
      ];
    case "attempt":
      return [
        "plain",
        `Called ${happening.provider}`,
        joined(`Attempt ${happening.number}`, happening.to),
      ];
    case "answer":
    case "receipt": {
      const { provider, outcome, code, providerRef, signals, to } = happening;
      const [tone, words] = OUTCOMES[outcome] ?? ["plain", outcome];
      return [
        tone,
        `${provider} ${words}`,
        joined(outcome === "unknown" ? causeOf(code) : code, signals, providerRef, to),
      ];
    }
    case "ruling": {
      const { ruling, by, note, code, to } = happening;
      return [
        "warn",
        `${RULINGS[ruling] ?? label(ruling)}${by ? ` by ${by}` : ""}`,
        joined(note, explain(code) ?? code, to),
      ];
    }
    case "ledger":
      return [
        "plain",
        `${ENTRIES[happening.entry]} ${formatDollars(Math.abs(happening.balanceMicros || happening.reservedMicros))}`,
      ];
    case "webhook": {
      const { status, type, endpointId, url } = happening;
      return [
        status === "DELIVERED" ? "plain" : status === "FAILED" ? "bad" : "warn",
        `Webhook ${type}: ${status.toLowerCase()}`,
        <>
          <a href={linkTo(`webhooks/${endpointId}`)}>{url}</a> · {describeTries(happening.tries)}
        </>,
      ];
    }
  }
}

export function Timeline({
  happenings,
  isInbound,
}: {
  happenings: readonly Happening[];
  isInbound: boolean;
}) {
  const startMs = Date.parse(happenings[0]?.at ?? "");
  return (
    <ol class="timeline">
      {happenings.map((happening, index) => {
        const [tone, title, detail] = entryOf(happening, isInbound);
        const { at } = happening;
        return (
          <li key={index} class={tone}>
            <b>{title}</b>
            <time dateTime={at} title={at}>
              {index === 0 ? moment(at) : `+${duration(Date.parse(at) - startMs)}`}
            </time>
            {detail && <p>{detail}</p>}
          </li>
        );
      })}
    </ol>
  );
}
