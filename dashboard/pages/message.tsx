import type { OutputOf } from "../lib/api.ts";
import { address, formatDollars, label, moment, plural } from "../lib/format.ts";
import { linkTo } from "../lib/route.ts";
import { useData } from "../lib/use-data.ts";
import { Badge, Card, Facts, Loaded, Page, Status } from "../parts/layout.tsx";
import { causeOf, Resolve } from "./resolve.tsx";
import { credentialName, Timeline } from "./timeline.tsx";

type Shown = OutputOf<"message show">;

function fateOf({
  status,
  explanation,
  errorCode,
  nextTryAt,
  sandbox,
  accountPaused,
  timeline,
}: Shown): string {
  const isResend = timeline.some(
    (happening) => happening.kind === "ruling" && happening.ruling === "resend",
  );
  const soFar = isResend ? "Perhaps: an earlier call may have sent it." : "Not yet.";
  const why = explanation ?? (errorCode ? `The code is ${errorCode}.` : "");
  switch (status) {
    case "delivered":
    case "read":
      if (sandbox) return "In the sandbox only. No real message was sent.";
      return status === "read"
        ? "Yes. It was delivered, and they opened it."
        : "Yes. The provider reports that it was delivered.";
    case "sent":
      return "Probably. It was sent, and no receipt has come.";
    case "unknown":
      return `Nobody knows. ${causeOf(errorCode)} It is not resent unless you say so.`;
    case "queued":
      return `${soFar} It is queued, and ${accountPaused ? "its account is paused" : `due ${moment(nextTryAt ?? "")}`}.`;
    case "sending":
      return `${soFar} A provider is being called now.`;
    case "received":
      return "This one came from them.";
    case "failed":
      return `No. It failed. ${why}`;
    default:
      return `No. It was never sent: it ${status === "expired" ? "" : "was "}${status}. ${why}`;
  }
}

function reasonOf({ purpose, cause, timeline }: Shown): string {
  const request = timeline.find((happening) => happening.kind === "request");
  const caller = credentialName(request?.credential ?? null);
  if (cause === "escalation")
    return "An inbox update stayed unread, and its push had asked for this.";
  if (cause === "fallback")
    return "WhatsApp did not deliver a nudge, and its push had asked for a text then.";
  return {
    send: `${caller} asked for it${request?.hasKey ? " under an idempotency key" : ", with no idempotency key"}.`,
    verify: `${caller} asked for a login code.`,
    nudge: request?.credential
      ? `${caller} pushed an inbox update, and this leads to it.`
      : "It leads to an inbox update.",
    reply: "It answers a keyword that they sent, such as STOP.",
    inbound: "They wrote to one of the account’s senders.",
  }[purpose];
}

export function Message({ id }: { id: string }) {
  const shown = useData("message show", { id }, 3000);
  const { data } = shown;
  const title = data
    ? `${label(data.type)} ${data.purpose === "inbound" ? `from ${address(data.from)}` : `to ${address(data.to)}`}`
    : "Message";
  const isUnknown = data?.recipients.some(({ status }) => status === "unknown");
  return (
    <Page
      parent="messages"
      title={title}
      about={
        data && (
          <>
            <Status of={data.status} /> {data.sandbox && <Badge tone="plain">Sandbox</Badge>}{" "}
            <code>{id}</code>
          </>
        )
      }
      actions={
        data && isUnknown && <Resolve unknowns={[{ ...data, messageId: id }]} asOf={data.asOf} />
      }
    >
      <Loaded from={shown}>
        {(message) => (
          <>
            <div class="columns two">
              <Card title="Did they get it?">
                <p class="answer">{fateOf(message)}</p>
              </Card>
              <Card title="Why was it sent?">
                <p class="answer">{reasonOf(message)}</p>
              </Card>
            </div>
            <div class="columns uneven">
              <Card title="Timeline">
                <Timeline happenings={message.timeline} isInbound={message.purpose === "inbound"} />
              </Card>
              <div class="stack">
                <Content {...message} />
                <Details {...message} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

const Content = ({ subject, body, html, template, mediaUrls, purpose }: Shown) => (
  <Card
    title="Content"
    about={purpose === "nudge" && "Its sign-in link is added on the way out, and is not shown."}
  >
    {subject && (
      <p>
        <b>
          <bdi>{subject}</bdi>
        </b>
      </p>
    )}
    {body && (
      <p class="text" dir="auto">
        {body}
      </p>
    )}
    <Facts
      of={{
        Template: template && [template.name, ...template.parameters].join(" · "),
        Media: mediaUrls.join("\n"),
      }}
    />
    {html && (
      <details>
        <summary>HTML source</summary>
        <pre>{html}</pre>
      </details>
    )}
    {!(subject || body || html || template || mediaUrls.length) && (
      <p class="soft">It is empty, or has been erased.</p>
    )}
  </Card>
);

const Details = ({
  account,
  from,
  to,
  recipients,
  type,
  units,
  chargedMicros,
  tags,
  updateId,
}: Shown) => (
  <Card title="Details">
    <Facts
      of={{
        Account: <a href={linkTo(`accounts/${account}`)}>{account}</a>,
        From: address(from),
        To:
          recipients.length > 1 ? (
            recipients.map((one, index) => (
              <div key={index}>
                {address(one.address)} <Status of={one.status} />
              </div>
            ))
          ) : to ? (
            <a href={linkTo("messages", { q: to, by: "recipient" })}>{to}</a>
          ) : (
            address(to)
          ),
        Length: type === "sms" && plural(units, "segment"),
        Charged: formatDollars(chargedMicros),
        Tags:
          tags.length > 0 &&
          tags.map((q) => (
            <a key={q} class="badge plain" href={linkTo("messages", { q, by: "tag" })}>
              {q || "(empty)"}
            </a>
          )),
        Update: updateId && (
          <a href={linkTo("messages", { q: updateId })}>
            <code>{updateId}</code>
          </a>
        ),
      }}
    />
  </Card>
);
