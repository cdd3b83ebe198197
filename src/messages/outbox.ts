import { SANDBOX } from "../accounts/routes.ts";
import { loadRoutes } from "../accounts/senders.ts";
import { availableMicros, postDifference } from "../billing/ledger.ts";
import { limitsOf, PLANS, routeTypeOf } from "../billing/plans.ts";
import { Meters, type QuotaExceeded } from "../billing/quotas.ts";
import { checkRate, countRequest, type RateLimited } from "../billing/rate-limit.ts";
import type { Reader } from "../db/reader.ts";
import type { PlanName, Row } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { newId } from "../support/ids.ts";
import { type Draft, labelsOf } from "./draft.ts";

export type Message = Row<"messages">;

export type Refusal =
  | { readonly reason: "plan_restricted"; readonly plan: PlanName }
  | { readonly reason: "sender_not_provisioned" }
  | RateLimited
  | QuotaExceeded
  | { readonly reason: "insufficient_balance" };

/** Judges drafts inside a transaction, and queues those that pass. */
export class Outbox {
  readonly #routeOf: Awaited<ReturnType<typeof loadRoutes>>;
  readonly #meters: Meters;

  private constructor(routeOf: Awaited<ReturnType<typeof loadRoutes>>, meters: Meters) {
    this.#routeOf = routeOf;
    this.#meters = meters;
  }

  static async load(reader: Reader, drafts: readonly Draft[]): Promise<Outbox> {
    const senders = drafts.map((draft) => draft.content.from);
    const uses = drafts.map((draft) => draft.use);
    const loaded = await Promise.all([loadRoutes(reader, senders), Meters.load(reader, uses)]);
    return new Outbox(...loaded);
  }

  /** Every check comes before the first write, so a refusal uses up no money, quota or rate. */
  admit(tx: Transaction, draft: Draft): Message | Refusal {
    const { content, use } = draft;
    const account = tx.account(draft.accountId);
    const plan = PLANS[account.plan];
    const limits = limitsOf(account);

    const prices = plan.prices[content.type];
    if (!prices) return { reason: "plan_restricted", plan: account.plan };

    const route = this.#routeOf(account.id, "sms", content.from);
    if (!route) return { reason: "sender_not_provisioned" };

    const rateLimited = checkRate(account, limits, tx.nowMs);
    if (rateLimited) return rateLimited;

    let priceMicros = 0;
    if (route !== SANDBOX) {
      const quotaExceeded = this.#meters.check(account, limits, use, tx.nowMs);
      if (quotaExceeded) return quotaExceeded;

      priceMicros = prices[routeTypeOf(content.from)] * draft.segments;
      if (plan.prepaid && availableMicros(account) < priceMicros) {
        return { reason: "insufficient_balance" };
      }
      this.#meters.count(tx, account, use);
    }
    countRequest(tx, account, limits);
    return enqueue(tx, draft, route, priceMicros);
  }
}

function enqueue(tx: Transaction, draft: Draft, route: string, priceMicros: number): Message {
  const { type, from, to, body, mediaUrls, tags } = draft.content;
  const labels = labelsOf(tags);
  const message: Message = {
    id: newId("msg", tx.nowMs),
    account_id: draft.accountId,
    type,
    sender: from,
    recipient: to,
    body,
    media_urls: mediaUrls.length > 0 ? JSON.stringify(mediaUrls) : null,
    tags: labels.length > 0 ? JSON.stringify(tags) : null,
    segments: draft.segments,
    price_micros: priceMicros,
    owed: "reservation",
    status: "queued",
    route,
    due_at_ms: tx.nowMs,
    attempt_count: 0,
    error_code: null,
    created_at_ms: tx.nowMs,
    updated_at_ms: tx.nowMs,
  };
  tx.insert("messages", message);
  for (const label of new Set(labels)) {
    tx.insert("message_tags", { account_id: draft.accountId, label, message_id: message.id });
  }
  postDifference(tx, message, "nothing", "reservation");
  return message;
}
