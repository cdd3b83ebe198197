import type { FastifyInstance, FastifyRequest } from "fastify";
import { inboxSettingsOf } from "../../accounts/inbox-settings.ts";
import type { Database } from "../../db/database.ts";
import { listUpdates } from "../../inbox/history.ts";
import { LINK_LIFETIME_DAYS, noteReadings, signIn } from "../../inbox/visit.ts";
import { OptOuts, setOptOut } from "../../recipients/opt-outs.ts";
import { html } from "../../support/html.ts";
import { notFound } from "../api-error.ts";
import type { ErrorFormat } from "../error-handler.ts";
import { pathId, pathNumber } from "../schemas.ts";
import { notice, type Page, sendPage } from "./layout.ts";
import { updatePage } from "./update-page.ts";

const PAGE_SIZE = 20;

interface Link {
  Params: { token: string };
  Querystring: Partial<Record<"update" | "before" | "revision", string | string[]>>;
}

export const inboxPageError: ErrorFormat = ({ status }, reply) => {
  const page =
    status < 500
      ? notice(
          "This link does not work",
          html`<p>Part of it may be missing, or what it led to has been deleted. Try the link in your latest message.</p>`,
        )
      : notice("Your inbox is unavailable", html`<p>Please try again in a moment.</p>`);
  sendPage(reply.code(status), page);
};

/** No GET changes anything, so a mail scanner can follow every link. */
export async function inboxPageRoutes(app: FastifyInstance, { db }: { readonly db: Database }) {
  // A one-click unsubscribe may come in either form encoding, and says nothing that the URL does not.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, __, done) => done(null));

  async function visit({ params: { token } }: FastifyRequest<Link>) {
    const visitor = await signIn(db, token);
    const [account] = visitor ? await db.rowsBy("accounts", "id", [visitor.person.account_id]) : [];
    if (!visitor || !account) throw notFound("No such link.");
    return { ...visitor, token, business: inboxSettingsOf(account).businessName };
  }

  app.get<Link>("/:token", async (request, reply) => {
    const { person, updateId, isExpired, token, business } = await visit(request);
    if (isExpired) return sendPage(reply.code(410), expiredPage(token, business));
    const { update = updateId, before } = request.query;
    const [[shown], { updates, next }] = await Promise.all([
      db.rowsBy("updates", "id", [pathId(String(update))]),
      listUpdates(
        db,
        { recipientId: person.id },
        PAGE_SIZE,
        before ? pathId(String(before)) : undefined,
      ),
    ]);
    if (shown?.recipient_id !== person.id) throw notFound("No such update.");
    const others = updates.filter(({ id }) => id !== shown.id);
    return sendPage(reply, updatePage({ token, business, shown, others, olderThan: next }));
  });

  app.post<Link>("/:token/opened", async (request, reply) => {
    const { person, isExpired, token } = await visit(request);
    const updateId = pathId(String(request.query.update));
    const revision = pathNumber(String(request.query.revision));
    if (!isExpired) await db.submit(noteReadings, { person, updateId, revision });
    // Without scripts this is a form, which needs a page to come back to.
    if (request.headers.accept?.includes("text/html"))
      return reply.redirect(`../${token}?update=${updateId}`, 303);
    return reply.code(204).send();
  });

  app.get<Link>("/:token/unsubscribe", async (request, reply) => {
    const visitor = await visit(request);
    const optOuts = await OptOuts.load(db, [visitor.person]);
    return sendPage(reply, subscriptionPage(visitor, !optOuts.blocking(visitor.person)));
  });

  app.post<Link>("/:token/unsubscribe", async (request, reply) => {
    const visitor = await visit(request);
    await setOptOut(db, visitor.person, "unsubscribed");
    return sendPage(reply, subscriptionPage(visitor, false));
  });

  app.post<Link>("/:token/subscribe", async (request, reply) => {
    const { person, isExpired, token, business } = await visit(request);
    if (isExpired) return sendPage(reply.code(410), expiredPage(`../${token}`, business));
    await setOptOut(db, person, undefined);
    return reply.redirect("unsubscribe", 303);
  });
}

function expiredPage(link: string, business: string): Page {
  const content = html`<p>A link works for ${LINK_LIFETIME_DAYS} days. The link in any newer message from <bdi>${business}</bdi> opens all of your updates.</p>`;
  return {
    ...notice("This link has expired", content),
    business,
    footer: html`<a href="${link}/unsubscribe">Unsubscribe</a>`,
  };
}

function subscriptionPage(
  visitor: { token: string; business: string; isExpired: boolean },
  isSubscribed: boolean,
): Page {
  const { token, business, isExpired } = visitor;
  const page = isSubscribed
    ? notice(
        "Notifications are on",
        html`<p><bdi>${business}</bdi> tells you when there is an update. Unsubscribe to stop those emails, texts and WhatsApp messages.</p>
<form method="post" action="unsubscribe"><button>Unsubscribe</button></form>`,
      )
    : notice(
        "You are unsubscribed",
        html`<p><bdi>${business}</bdi> will not tell you of new updates.</p>
${!isExpired && html`<form method="post" action="subscribe"><button>Subscribe again</button></form>`}`,
      );
  return {
    ...page,
    business,
    footer: isExpired ? undefined : html`<a href="../${token}">Back to your updates</a>`,
  };
}
