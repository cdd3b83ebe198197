import type { Row } from "../../db/tables.ts";
import { isUnread, type Update } from "../../inbox/updates.ts";
import { ORDER_NEWS } from "../../inbox/wording.ts";
import { type Html, html } from "../../support/html.ts";
import { isoTime } from "../../support/time.ts";
import type { Page } from "./layout.ts";

const UTC = new Intl.DateTimeFormat("en", {
  dateStyle: "medium",
  timeStyle: "short",
  timeZone: "UTC",
});

interface View {
  /** Links are relative to it, so that they hold behind any proxy's path. */
  readonly token: string;
  readonly business: string;
  readonly shown: Row<"updates">;
  readonly others: readonly Update[];
  readonly olderThan: string | undefined;
}

export function updatePage({ token, business, shown, others, olderThan }: View): Page {
  const here = `${token}?update=${shown.id}`;
  const rows = others.map(
    (other) => html`<li><a href="${token}?update=${other.id}"${endedClass(other)}>
<strong dir="auto">${titleOf(other)}</strong> <span class="about">${timeOf(other)}</span> ${tagOf(other, isUnread(other))}</a></li>`,
  );
  const older =
    olderThan && html`<p><a href="${here}&amp;before=${olderThan}#more">Older updates</a></p>`;
  return {
    title: titleOf(shown),
    business,
    main: html`${articleOf(shown, business, `${token}/opened?update=${shown.id}&revision=${shown.revision}`)}
${rows.length > 0 && html`<nav aria-labelledby="more"><h2 id="more">Your other updates</h2><ul>${rows}</ul>${older}</nav>`}`,
    footer: html`For ${shown.recipient_email} · <a href="${token}/unsubscribe">Notifications and unsubscribing</a>`,
  };
}

function articleOf(update: Row<"updates">, business: string, openedUrl: string): Html {
  const { status, reference, order_status, body } = update;
  const heading = html`<h1 dir="auto">${titleOf(update)}</h1><p class="about">${timeOf(update)} ${tagOf(update, false)}</p>`;
  if (status === "retracted") {
    return html`<article class="ended">${heading}<p><bdi>${business}</bdi> has withdrawn this update. You can ignore it.</p></article>`;
  }
  const order = ["Order", reference, order_status && ORDER_NEWS[order_status]].filter(Boolean);
  const isNew = isUnread(update);
  return html`<article${endedClass(update)}${isNew && html` data-opened="${openedUrl}"`}>${heading}
${status === "obsolete" && html`<p class="note">This is out of date. A newer update has replaced it.</p>`}
${order.length > 1 && html`<p><strong>${order.join(" ")}</strong></p>`}
<p class="text" dir="auto">${withLinks(body)}</p>
${isNew && html`<noscript><form method="post" action="${openedUrl}"><button>Mark as read</button></form></noscript>`}
</article>`;
}

/** What was withdrawn may have been meant for someone else, so none of it shows. */
const titleOf = ({ status, subject }: Update) =>
  status === "retracted" ? "Withdrawn update" : subject;

const endedClass = ({ status }: Update) => status !== "active" && html` class="ended"`;

function tagOf({ status, revision }: Update, isNew: boolean): Html | false {
  const current = revision > 1 ? (isNew ? "Updated, unread" : "Updated") : isNew && "New";
  const tag = { active: current, obsolete: "Out of date", retracted: "Withdrawn" }[status];
  return tag !== false && html`<span class="tag">${tag}</span>`;
}

function timeOf({ status, created_at_ms, updated_at_ms }: Update): Html {
  const ms = status === "active" ? updated_at_ms : created_at_ms;
  return html`<time datetime="${isoTime(ms)}">${UTC.format(ms)} UTC</time>`;
}

/** A link takes in brackets that it opens, and leaves out the punctuation of its sentence. */
const LINK = /(https?:\/\/[^\s<>"()]+(?:\([^\s<>"()]*\)[^\s<>"()]*){0,4}(?<![.,;:!?'\]]))/i;

/** More would be no use to a reader, and would make the page slow to build. */
const MAX_LINKS = 200;

function withLinks(text: string): Html {
  const parts = text.split(LINK, 2 * MAX_LINKS);
  const rest = text.slice(parts.join("").length);
  return html`${parts.map((part, index) => (index % 2 ? html`<a href="${part}" rel="noreferrer">${part}</a>` : part))}${rest}`;
}
