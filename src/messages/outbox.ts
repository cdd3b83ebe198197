import { SANDBOX } from "../accounts/routes.ts";
import { loadOrigins, type Origin } from "../accounts/senders.ts";
import { canAfford } from "../billing/ledger.ts";
import { Meters } from "../billing/meters.ts";
import { termsOf, unitPrice } from "../billing/plans.ts";
import { checkQuota, type QuotaExceeded, quotaMeter } from "../billing/quotas.ts";
import { checkRate, countRequest, type RateLimited } from "../billing/rate-limit.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Contact, OptOuts } from "../recipients/opt-outs.ts";
import { SECOND_MS } from "../support/clock.ts";
import { CHANNEL_OF } from "./content.ts";
import type { Draft } from "./draft.ts";
import { type Message, storeMessage } from "./message.ts";
import { noteMistake } from "./mistakes.ts";
import { rehearsalFor } from "./rehearsals.ts";
import { RepeatGuard } from "./repeat-guard.ts";

export type Refusal =
  | { readonly reason: "plan_restricted"; readonly plan: string; readonly what: string }
  | { readonly reason: "sender_not_provisioned" }
  | { readonly reason: "country_not_allowed"; readonly country: string }
  | { readonly reason: "recipient_opted_out" }
  | RateLimited
  | QuotaExceeded
  | { readonly reason: "insufficient_balance" };

/** `isRepeat`: the repeat guard found the message, and nothing new was queued. */
export type Admission = { readonly message: Message; readonly isRepeat: boolean } | Refusal;

interface Loaded {
  originOf(draft: Draft): Origin | undefined;
  readonly meters: Meters;
  readonly optOuts: OptOuts;
  readonly repeats: RepeatGuard;
}

/** Judges drafts inside a transaction, and queues those that pass. */
export class Outbox {
  readonly #loaded: Loaded;

  private constructor(loaded: Loaded) {
    this.#loaded = loaded;
  }

  static async load(
    reader: Reader,
    drafts: readonly Draft[],
    locked: Promise<Transaction>,
  ): Promise<Outbox> {
    const senders = drafts.map((draft) => draft.content.from);
    const meterIds = drafts.map((draft) => draft.use?.meterId).filter((id) => id !== undefined);
    const contacts = [];
    for (const draft of drafts) contacts.push(...draft.contacts);
    const [origins, meters, optOuts, tx] = await Promise.all([
      loadOrigins(reader, senders),
      Meters.load(reader, meterIds),
      OptOuts.load(reader, contacts),
      locked,
    ]);
    const originOf = ({ accountId, content }: Draft) =>
      origins(accountId, CHANNEL_OF[content.type], content.from);
    const repeats = await RepeatGuard.load(tx, drafts, (draft) => originOf(draft)?.route);
    return new Outbox({ originOf, meters, optOuts, repeats });
  }

  hasOptedOut(contact: Contact): boolean {
    return this.#loaded.optOuts.blocking(contact) !== undefined;
  }

  goesToSandbox(draft: Draft): boolean {
    return this.#loaded.originOf(draft)?.route === SANDBOX;
  }

  /** The refusals that do not pass with time or money. It writes nothing. */
  bar(tx: Transaction, draft: Draft): Refusal | undefined {
    const quote = this.quote(tx, draft);
    return "reason" in quote ? quote : undefined;
  }

  /** What the draft would cost, unless it is barred. It writes nothing. */
  quote(tx: Transaction, draft: Draft): { priceMicros: number } | Refusal {
    const offer = this.#offer(tx, draft);
    if ("reason" in offer) return offer;
    const { origin, price } = offer;
    const priceMicros = origin.route === SANDBOX ? 0 : price * draft.units;
    return this.#barToRecipient(draft, origin) ?? { priceMicros };
  }

  /** Every check comes before the first write, so a refusal uses up no money, quota or rate. */
  admit(tx: Transaction, draft: Draft, keyHash: string | null): Admission {
    const { meters, repeats } = this.#loaded;
    const account = tx.account(draft.accountId);
    const terms = termsOf(account);

    const offer = this.#offer(tx, draft);
    if ("reason" in offer) return offer;
    const { price, origin } = offer;
    const { route, profile } = origin;

    const original = repeats.original(tx, draft);
    if (original) {
      noteMistake(tx, {
        kind: "repeats",
        accountId: account.id,
        savedMicros: original.price_micros,
      });
      return { message: original, isRepeat: true };
    }

    const barred = this.#barToRecipient(draft, origin);
    if (barred) return barred;
    const rateLimited = checkRate(account, terms, tx.nowMs);
    if (rateLimited) return rateLimited;

    const rehearsed = route === SANDBOX && rehearsedRefusal(tx, draft);
    if (rehearsed) return rehearsed;

    let priceMicros = 0;
    if (route !== SANDBOX) {
      const { use } = draft;
      const meter = use && quotaMeter(meters, account, use, tx.nowMs);
      const quotaExceeded = meter && checkQuota(meter, terms, use);
      if (quotaExceeded) return quotaExceeded;

      // A login code's message is free. The verification pays, if it succeeds.
      priceMicros = draft.purpose === "verify" ? 0 : price * draft.units;
      const neededMicros = draft.purpose === "verify" ? terms.verifyMicros : priceMicros;
      if (!canAfford(account, neededMicros)) return { reason: "insufficient_balance" };
      if (meter) meters.add(tx, meter, use.units);
    }
    countRequest(tx, account, terms);
    const profileId = profile?.id ?? null;
    const message = storeMessage(tx, draft, { route, profileId, priceMicros, keyHash });
    repeats.remember(tx, draft, message);
    return { message, isRepeat: false };
  }

  #offer(tx: Transaction, draft: Draft): { price: number; origin: Origin } | Refusal {
    const account = tx.account(draft.accountId);
    const { plan } = account;
    if (account.restricted_content && !termsOf(account).restrictedContent) {
      return { reason: "plan_restricted", plan, what: "restricted content" };
    }
    const price = unitPrice(account, draft.content.type, draft.content.from);
    if (price === undefined) return { reason: "plan_restricted", plan, what: "this type" };
    const origin = this.#loaded.originOf(draft);
    return origin ? { price, origin } : { reason: "sender_not_provisioned" };
  }

  #barToRecipient({ country, contacts }: Draft, { profile }: Origin): Refusal | undefined {
    if (country && profile && !profile.rules.allowedCountries.includes(country)) {
      return { reason: "country_not_allowed", country };
    }
    // An email still goes to its other addresses. The claim leaves the suppressed ones out.
    const hasOptedOut = contacts.every((contact) => this.hasOptedOut(contact));
    return hasOptedOut ? { reason: "recipient_opted_out" } : undefined;
  }
}

function rehearsedRefusal(tx: Transaction, { purpose, content }: Draft): Refusal | undefined {
  // The inbox API has neither of these answers.
  const rehearsal = purpose === "nudge" ? undefined : rehearsalFor(content.to);
  if (rehearsal === "insufficient-balance") return { reason: "insufficient_balance" };
  if (rehearsal !== "rate-limited") return undefined;
  return { reason: "rate_limited", requestsPerSecond: 1, retryAtMs: tx.nowMs + SECOND_MS };
}
