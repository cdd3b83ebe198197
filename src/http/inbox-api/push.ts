import type { Database } from "../../db/database.ts";
import type { Site } from "../../inbox/nudger.ts";
import { MAX_SCHEDULE_DAYS, type Push, type PushVerdict, pushing } from "../../inbox/push.ts";
import { rehearsalFor } from "../../messages/rehearsals.ts";
import { ApiError, invalid, orError } from "../api-error.ts";
import { outlineOf } from "../validation.ts";
import { problemOf } from "./errors.ts";
import { type AddKeyedRoute, ok, refusal } from "./keyed-routes.ts";
import { MAX_BATCH_ITEMS, PushBody, parsePush } from "./push-body.ts";
import { pushResultOf } from "./views.ts";

const MAX_BATCH_BYTES = 8 * 1024 * 1024;

const TOO_FAR_AHEAD = invalid("send_at", `must be at most ${MAX_SCHEDULE_DAYS} days ahead`);

export function pushRoutes(addRoute: AddKeyedRoute, db: Database, site: Site): void {
  const operation = pushing(site);

  addRoute("/messages", {}, (request) => {
    const push = parsePush(db, request.caller.accountId, request.body);
    return {
      operation,
      input: [push],
      meaning: push,
      rehearsal: rehearsalFor(push.person.address),
      answer: ([pushed]: PushVerdict[]) =>
        typeof pushed === "object"
          ? {
              status: 201,
              body: JSON.stringify(pushResultOf(db, pushed)),
              mentions: [pushed.update.id],
            }
          : refusal(TOO_FAR_AHEAD),
    };
  });

  addRoute("/messages/batch", { bodyLimit: MAX_BATCH_BYTES, maxKeyLength: 252 }, (request) => {
    const given = itemsOf(request.body);
    const parsed = given.map((item) =>
      orError(() => parsePush(db, request.caller.accountId, item)),
    );
    return {
      operation,
      sends: parsed.length,
      input: parsed.filter((item): item is Push => !(item instanceof ApiError)),
      meaning: parsed.map((item, index) =>
        item instanceof ApiError ? outlineOf(PushBody, given[index], item) : item,
      ),
      answer(verdicts: PushVerdict[]) {
        let next = 0;
        const items = parsed.map((item, index) => {
          const verdict = item instanceof ApiError ? item : verdicts[next++];
          if (typeof verdict === "object" && "update" in verdict) {
            return {
              index,
              ok: true,
              result: pushResultOf(db, verdict),
              error_code: null,
              detail: null,
            };
          }
          const { error_code, detail } = problemOf(
            verdict instanceof ApiError ? verdict : TOO_FAR_AHEAD,
          );
          return { index, ok: false, result: null, error_code, detail };
        });
        const ids = items.flatMap(({ result }) => result?.id ?? []);
        const body = { items, succeeded: ids.length, failed: items.length - ids.length };
        return { ...ok(body), mentions: [...new Set(ids)] };
      },
    };
  });
}

function itemsOf(body: unknown): readonly unknown[] {
  const { items } = Object(body);
  if (Array.isArray(items) && items.length >= 1 && items.length <= MAX_BATCH_ITEMS) return items;
  throw invalid("items", `must be an array of 1 to ${MAX_BATCH_ITEMS} pushes`);
}
