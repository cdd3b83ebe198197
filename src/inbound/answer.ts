import type { Profile } from "../accounts/profiles.ts";
import { SANDBOX } from "../accounts/routes.ts";
import { canAfford } from "../billing/ledger.ts";
import type { Meters } from "../billing/meters.ts";
import { unitPrice } from "../billing/plans.ts";
import type { Transaction } from "../db/transaction.ts";
import { draftMessage } from "../messages/draft.ts";
import { storeMessage } from "../messages/message.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { rangeOf } from "../recipients/phone.ts";
import { HOUR_MS } from "../support/clock.ts";
import type { Owner } from "./owner.ts";

export const replyMeterOf = ({ id }: Pick<Contact, "id">) => `replies/${id}`;

/** Each answer costs a text. The other end may be a machine that answers back, or that earns a fee. */
export function answerCaps({ id, account_id, channel, address }: Contact) {
  const caps = [{ meterId: replyMeterOf({ id }), anHour: 5 }];
  if (channel !== "sms") return caps;
  return [...caps, { meterId: `${account_id}/replies/${rangeOf(address)}`, anHour: 30 }];
}

interface KeywordAnswer {
  readonly sender: Owner;
  readonly profile: Profile | undefined;
  readonly contact: Contact;
  readonly body: string;
  readonly isOptedOut: boolean;
  /** Carriers require this one, so no balance holds it back. */
  readonly confirmsStop: boolean;
}

export function queueAnswer(tx: Transaction, meters: Meters, answer: KeywordAnswer): void {
  const { sender, profile, contact, body } = answer;
  const { account_id, channel: type, address: from, route, profile_id: profileId } = sender;
  const account = tx.account(account_id);
  const to = RECIPIENT_ADDRESSES[type].normalise(contact.address);
  const price = unitPrice(account, type, from);
  if (!to || price === undefined || sender.isFormer) return;

  const extras = { despiteOptOut: answer.isOptedOut || undefined };
  const draft = draftMessage(tx, account_id, "reply", { type, from, to, body, tags: [], extras });
  if (draft.country && profile && !profile.rules.allowedCountries.includes(draft.country)) return;
  const priceMicros = route === SANDBOX ? 0 : price * draft.units;
  if (!canAfford(account, priceMicros) && !answer.confirmsStop) return;

  const meterOf = (cap: { meterId: string }) => meters.window(cap.meterId, HOUR_MS, tx.nowMs);
  const caps = answerCaps(contact);
  if (caps.some((cap) => meterOf(cap).used >= cap.anHour)) return;
  for (const cap of caps) meters.add(tx, meterOf(cap), 1);
  storeMessage(tx, draft, { route, profileId, priceMicros, keyHash: null });
}
