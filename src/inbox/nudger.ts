import {
  type InboxSettings,
  inboxSettingsOf,
  PAID_CHANNELS,
  type PaidChannel,
} from "../accounts/inbox-settings.ts";
import { SANDBOX } from "../accounts/routes.ts";
import { defaultSender, type Sender } from "../accounts/senders.ts";
import { creditMicrosOf, inCredits } from "../billing/credits.ts";
import { canAfford } from "../billing/ledger.ts";
import { unitPrice } from "../billing/plans.ts";
import type { Reader } from "../db/reader.ts";
import type { Channel } from "../db/tables.ts";
import type { Transaction } from "../db/transaction.ts";
import { ERASED, emailTo, type NudgeTerms } from "../messages/content.ts";
import { draftMessage } from "../messages/draft.ts";
import { type Message, storeMessage } from "../messages/message.ts";
import { updateEventOf } from "../messages/nudge-events.ts";
import { Outbox } from "../messages/outbox.ts";
import { Directory, type Phone, personOf, phoneContactOf } from "../recipients/directory.ts";
import { type Contact, contactOf, type OptOut, OptOuts } from "../recipients/opt-outs.ts";
import { isInRefusedRange } from "../recipients/phone-ranges.ts";
import { DAY_MS } from "../support/clock.ts";
import { groupBy } from "../support/collections.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { armedOf, type Update, type UpdateName, Updates } from "./updates.ts";
import { wordNudge } from "./wording.ts";

/** People do join WhatsApp, so a number that was not on it is tried again after this long. */
const UNREACHABLE_FOR_MS = 30 * DAY_MS;

/** Where recipients reach this gateway. */
export interface Site {
  readonly url: string;
}

/** A nudge that was queued, or why none was. */
export interface Nudged {
  readonly message?: Message;
  readonly skipReason?: string;
  /** The price of a paid one, if it got as far as having one. */
  readonly credits?: number;
}

export interface PaidRequest {
  readonly channel: PaidChannel;
  readonly dueAtMs: number;
  readonly cause?: NudgeTerms["cause"];
  /** The push named other channels only. */
  readonly isLeftOut?: boolean;
  /** The push gave a number that is another recipient's. */
  readonly hasPhoneConflict?: boolean;
}

interface Loaded {
  readonly site: Site;
  readonly updates: Updates;
  readonly subscribers: Subscribers;
  readonly directory: Directory;
  readonly senders: Map<number, Sender[]>;
  readonly optOuts: OptOuts;
  readonly outbox: Outbox;
}

/** After erasure only a hash of the address is left, and the contract calls that a suppression. */
export const unsubscribeCodeOf = ({ address }: OptOut, channel: string) =>
  channel === "email" && address === ERASED ? "suppressed" : "unsubscribed";

/** Judges nudges inside a transaction, and queues those that pass. */
export class Nudger {
  readonly updates: Updates;
  readonly subscribers: Subscribers;
  readonly directory: Directory;
  readonly #loaded: Loaded;
  readonly #settings = new Map<number, InboxSettings>();

  private constructor(loaded: Loaded) {
    this.updates = loaded.updates;
    this.subscribers = loaded.subscribers;
    this.directory = loaded.directory;
    this.#loaded = loaded;
  }

  /** For nudges to these people, at the numbers that they have or at `newPhones`. */
  static async load(
    reader: Reader,
    locked: Promise<Transaction>,
    needs: {
      readonly site: Site;
      readonly updates: Updates | Promise<Updates>;
      readonly people: readonly Contact[];
      readonly newPhones?: readonly Phone[];
    },
  ): Promise<Nudger> {
    const { site, people, newPhones = [] } = needs;
    const accountIds = people.map((person) => person.account_id);
    const mailboxes = people.map(({ account_id, address }) =>
      contactOf(reader, account_id, "email", address),
    );
    const [updates, subscribers, directory, senderRows, optOuts] = await Promise.all([
      needs.updates,
      Subscribers.load(reader, accountIds),
      Directory.load(reader, people, newPhones),
      reader.rowsBy("senders", "account_id", accountIds),
      OptOuts.load(reader, [...people, ...mailboxes]),
    ]);
    const senders = groupBy(senderRows, (sender) => sender.account_id);

    // Which number a nudge goes to can change within the group, so the outbox is readied for each.
    const phones = [...newPhones];
    for (const person of people) {
      const address = directory.find(person)?.phone;
      if (address) phones.push({ account_id: person.account_id, address });
    }
    const drafts = phones.flatMap((phone) =>
      PAID_CHANNELS.map((type) => {
        const from = defaultSender(senders.get(phone.account_id) ?? [], type)?.address ?? "";
        const to = phoneContactOf(reader, type, phone).address;
        return draftMessage(reader, phone.account_id, "nudge", {
          type,
          from,
          to,
          body: "",
          tags: [],
          extras: {},
        });
      }),
    );
    const outbox = await Outbox.load(reader, drafts, locked);
    return new Nudger({ site, updates, subscribers, directory, senders, optOuts, outbox });
  }

  /** For further nudges of updates that exist. */
  static async loadFor(
    reader: Reader,
    locked: Promise<Transaction>,
    site: Site,
    names: readonly UpdateName[],
  ): Promise<Nudger> {
    const updates = await Updates.load(
      reader,
      names.map(({ id }) => id),
    );
    const people = names.flatMap(({ accountId, id }) => {
      const update = updates.find(accountId, id);
      return update ? personOf(reader, accountId, update.recipient_email) : [];
    });
    return Nudger.load(reader, locked, { site, updates, people });
  }

  settingsOf(tx: Transaction, accountId: number): InboxSettings {
    const settings = this.#settings.get(accountId) ?? inboxSettingsOf(tx.account(accountId));
    this.#settings.set(accountId, settings);
    return settings;
  }

  hasStopped(tx: Transaction, channel: PaidChannel, phone: Phone): boolean {
    return this.#loaded.outbox.hasOptedOut(phoneContactOf(tx, channel, phone));
  }

  /** It is free, and outside the account's rate limit, so it does not pass through the outbox. */
  email(tx: Transaction, update: Update, dueAtMs: number): Nudged {
    const { account_id: accountId, recipient_email: to } = update;
    const sender = this.#senderOn("email", update);
    if (!sender) return this.#skipEmail(tx, update, "business_inactive");
    const fromName = this.settingsOf(tx, accountId).businessName;
    const subject = update.subject.replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
    const email = { fromName, ...emailTo(to, subject) };
    const extras = { email, sendAtMs: dueAtMs, nudge: { siteUrl: this.#loaded.site.url } };
    const draft = draftMessage(
      tx,
      accountId,
      "nudge",
      {
        type: "email",
        from: sender.address,
        to,
        body: "",
        tags: [],
        extras,
      },
      update.id,
    );
    const isSuppressed = draft.contacts.some((contact) => this.#loaded.optOuts.blocking(contact));
    const skipReason =
      this.#barToAny(tx, update, "email") ?? (isSuppressed ? "suppressed" : undefined);
    if (skipReason) return this.#skipEmail(tx, update, skipReason);

    const terms = { route: sender.route, profileId: null, priceMicros: 0, keyHash: null };
    const message = storeMessage(tx, draft, terms);
    this.updates.addNudge(message);
    return { message };
  }

  /** Whether a paid nudge could go, but for money and rate. It writes nothing. */
  forecast(tx: Transaction, update: Update, request: PaidRequest): Nudged {
    const judged = this.#judge(tx, update, request);
    return typeof judged === "string" ? { skipReason: judged } : { credits: judged.credits };
  }

  paid(tx: Transaction, update: Update, request: PaidRequest): Nudged {
    const judged = this.#judge(tx, update, request);
    if (typeof judged === "string") return { skipReason: judged };
    const { draft, credits, owedMicros } = judged;
    if (owedMicros > 0 && !canAfford(tx.account(update.account_id), owedMicros)) {
      return { skipReason: "insufficient_credit", credits };
    }
    const admission = this.#loaded.outbox.admit(tx, draft, null);
    // All that is left to refuse it is the account's rate or quota.
    if ("reason" in admission) return { skipReason: "rate_limited", credits };
    this.updates.addNudge(admission.message);

    // It stands in for whatever was waiting to go on its channel, which would now be a second copy.
    const { channel } = request;
    const { escalation, fallback } = armedOf(update);
    this.updates.arm(tx, update, {
      fallback: channel === "sms" ? undefined : fallback,
      escalation: escalation && {
        ...escalation,
        channels: escalation.channels.filter((other) => other !== channel),
        smsIfWhatsAppFails: escalation.smsIfWhatsAppFails && channel !== "sms",
      },
    });
    return { message: admission.message, credits };
  }

  /** The skip reasons are in the contract's order. */
  #judge(tx: Transaction, update: Update, request: PaidRequest) {
    const { channel, dueAtMs, cause } = request;
    const { account_id } = update;
    const account = tx.account(account_id);
    const settings = this.settingsOf(tx, account_id);
    const barred = this.#barToAny(tx, update, channel);
    if (barred) return barred;
    if (request.isLeftOut) return "disabled_by_request";

    const sender = this.#senderOn(channel, update);
    const price = sender && unitPrice(account, channel, sender.address);
    if (!sender || price === undefined) return `${channel}_not_enabled`;
    const isSandbox = sender.route === SANDBOX;
    // A pretend text is no answer to a real message that failed.
    if (
      cause === "fallback" &&
      isSandbox &&
      this.#senderOn("whatsapp", update)?.route !== SANDBOX
    ) {
      return "sms_not_enabled";
    }
    if (settings[channel] === "off") return `${channel}_disabled`;
    if (request.hasPhoneConflict) return "phone_conflict";
    const entry = this.directory.find({ id: update.recipient_id });
    if (!entry?.phone) return "no_phone";

    const wording = wordNudge(channel, update, settings);
    const creditMicros = creditMicrosOf(account);
    const nudge = { siteUrl: this.#loaded.site.url, creditMicros, cause };
    const draft = draftMessage(
      tx,
      account_id,
      "nudge",
      {
        type: channel,
        from: sender.address,
        to: phoneContactOf(tx, channel, { account_id, address: entry.phone }).address,
        body: wording?.body ?? "",
        tags: [],
        extras: { template: wording?.template, sendAtMs: dueAtMs, nudge },
      },
      update.id,
    );
    const refusal = this.#loaded.outbox.bar(tx, draft)?.reason;
    if (refusal === "country_not_allowed" || isInRefusedRange(entry.phone))
      return "country_not_allowed";
    if (refusal) return refusal === "recipient_opted_out" ? "stopped" : `${channel}_not_enabled`;
    if (channel === "whatsapp") {
      const { whatsapp_unreachable_at_ms: unreachableAtMs } = entry;
      if (entry.whatsapp_erased_at_ms !== null) return "stopped";
      if (entry.whatsapp_consent_at_ms === null) return "not_opted_in";
      if (unreachableAtMs !== null && tx.nowMs < unreachableAtMs + UNREACHABLE_FOR_MS)
        return "not_reachable";
    }
    if (!wording) return "template_not_sendable";
    const priceMicros = price * draft.units;
    return {
      draft,
      credits: inCredits(priceMicros, creditMicros),
      owedMicros: isSandbox ? 0 : priceMicros,
    };
  }

  #barToAny(tx: Transaction, update: Update, channel: Channel): string | undefined {
    if (tx.account(update.account_id).paused_at_ms !== null) return "sending_paused";
    const unsubscribe = this.#loaded.optOuts.blocking({ id: update.recipient_id });
    return unsubscribe && unsubscribeCodeOf(unsubscribe, channel);
  }

  #skipEmail(tx: Transaction, update: Update, skipReason: string): Nudged {
    this.updates.change(tx, update, {
      email_skip_reason: skipReason,
      email_skipped_at_ms: tx.nowMs,
    });
    this.subscribers.publish(tx, updateEventOf(update, "not_sent", skipReason));
    return { skipReason };
  }

  #senderOn(channel: Channel, { account_id }: Update): Sender | undefined {
    return defaultSender(this.#loaded.senders.get(account_id) ?? [], channel);
  }
}
