import type { FastifyInstance } from "fastify";
import Type from "typebox";
import type { Database } from "../../db/database.ts";
import { listUpdates } from "../../inbox/history.ts";
import { loadNudges, UPDATE_COLUMNS, type Update } from "../../inbox/updates.ts";
import { invalid } from "../api-error.ts";
import { type ById, explained, pathId, queryText } from "../schemas.ts";
import { deliveryOf } from "./delivery-view.ts";
import { noSuch } from "./errors.ts";
import { parsePerson } from "./fields.ts";
import { sandboxFieldsOf, summaryOf } from "./views.ts";

const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 100;

/** The contract refuses none of these for its type, so the route does not validate with it. */
export const UpdatesQuery = Type.Object({
  recipient_email: queryText(),
  limit: explained(`${DEFAULT_PAGE_SIZE} by default, and at most ${MAX_PAGE_SIZE}`, queryText()),
  cursor: explained("The last page's `next_cursor`", queryText()),
});

interface List {
  Querystring: Partial<Record<keyof typeof UpdatesQuery.properties, string | string[]>>;
}

export function messageLookUps(app: FastifyInstance, db: Database): void {
  async function viewsOf(updates: readonly Update[]) {
    const nudgesById = await loadNudges(
      db,
      updates.map(({ id }) => id),
    );
    return updates.map((update) => {
      const nudges = nudgesById.get(update.id) ?? [];
      const email = nudges.findLast(({ message }) => message.type === "email");
      return {
        ...summaryOf(update),
        delivery: deliveryOf(update, nudges),
        ...sandboxFieldsOf(db, email?.message),
      };
    });
  }

  app.get<ById>("/messages/:id", async ({ caller, params }) => {
    const [update] = await db.rowsBy("updates", "id", [pathId(params.id)], UPDATE_COLUMNS);
    if (update?.account_id !== caller.accountId) throw noSuch("message");
    return (await viewsOf([update]))[0];
  });

  app.get<List>("/messages", async ({ caller: { accountId }, query }) => {
    // An unescaped `+` in a query arrives as a space.
    const email = String(query.recipient_email ?? "")
      .trim()
      .replaceAll(" ", "+");
    const whose = email
      ? { recipientId: parsePerson(db, accountId, "recipient_email", email).id }
      : { accountId };
    const before = query.cursor ? parseCursor(String(query.cursor)) : undefined;
    const { updates, next } = await listUpdates(db, whose, parseLimit(String(query.limit)), before);
    return {
      items: await viewsOf(updates),
      next_cursor: next ? Buffer.from(next).toString("base64url") : null,
    };
  });
}

function parseLimit(typed: string): number {
  const limit = Number.parseInt(typed, 10);
  return Number.isNaN(limit) ? DEFAULT_PAGE_SIZE : Math.min(Math.max(limit, 1), MAX_PAGE_SIZE);
}

function parseCursor(typed: string): string {
  const id = Buffer.from(typed, "base64url").toString();
  if (/^upd_[0-9A-Z]{26}$/.test(id)) return id;
  throw invalid("cursor", "must be the next_cursor of an earlier page");
}
