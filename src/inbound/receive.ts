import { DEFAULT_RULES, loadProfiles, type Profile } from "../accounts/profiles.ts";
import type { Sender } from "../accounts/senders.ts";
import { Meters } from "../billing/meters.ts";
import { unitPrice } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import type { Operation } from "../db/group-commit.ts";
import type { Transaction } from "../db/transaction.ts";
import { type BoundKey, bindKey, KeyBook, type KeyPolicy } from "../idempotency/keys.ts";
import type { Content } from "../messages/content.ts";
import { draftMessage } from "../messages/draft.ts";
import { eventOf } from "../messages/events.ts";
import { storeMessage } from "../messages/message.ts";
import type { Inbound } from "../providers/provider.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { type Intent, intentOf } from "../recipients/keywords.ts";
import { type Contact, contactOf, OptOuts } from "../recipients/opt-outs.ts";
import { DAY_MS, HOUR_MS } from "../support/clock.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { findOwner } from "./owner.ts";

// Providers repeat callbacks, and a repeated START must not undo a later STOP.
const INBOUND_KEYS: KeyPolicy = { scope: "inbound", keepMs: 90 * DAY_MS, storesRefusals: false };

/** Each answer costs the account a text, and the other end may be a machine that answers back. */
const REPLIES_AN_HOUR = 5;

interface Arrival {
  readonly inbound: Inbound;
  readonly sender: Sender;
  readonly contact: Contact;
  readonly key: BoundKey;
}

interface Loaded {
  readonly keys: KeyBook;
  readonly optOuts: OptOuts;
  readonly meters: Meters;
  readonly profiles: Map<number | null, Profile>;
  readonly subscribers: Subscribers;
}

/** Resolves once it is committed. False when there is no telling which account it is for. */
export async function receive(db: Database, provider: string, inbound: Inbound): Promise<boolean> {
  const sender = await findOwner(db, provider, inbound);
  if (!sender) return false;
  const { account_id, channel } = sender;
  const from = RECIPIENT_ADDRESSES[channel].normalise(inbound.from) ?? storable(inbound.from);
  await db.submit(receiveAll, {
    inbound,
    sender,
    contact: contactOf(db, account_id, channel, from),
    key: bindKey(INBOUND_KEYS, account_id, `${provider}/${inbound.providerRef}`, null),
  });
  return true;
}

const replyMeterId = (contact: Contact) => `replies/${contact.id}`;

const receiveAll: Operation<Arrival, Loaded, void> = {
  accountsOf: ({ sender }) => [sender.account_id],

  async load(reader, arrivals) {
    const contacts = arrivals.map(({ contact }) => contact);
    const [keys, optOuts, meters, profiles, subscribers] = await Promise.all([
      KeyBook.load(
        reader,
        arrivals.map(({ key }) => key),
      ),
      OptOuts.load(reader, contacts),
      Meters.load(reader, contacts.map(replyMeterId)),
      loadProfiles(
        reader,
        arrivals.map(({ sender }) => sender.profile_id),
      ),
      Subscribers.load(
        reader,
        contacts.map((contact) => contact.account_id),
      ),
    ]);
    return { keys, optOuts, meters, profiles, subscribers };
  },

  apply: (tx, arrivals, loaded) =>
    arrivals.map((arrival) => {
      loaded.keys.once(tx, arrival.key, () => {
        store(tx, arrival, loaded);
        obey(tx, arrival, loaded);
        return { status: 200, body: "" };
      });
      return undefined;
    }),
};

function store(
  tx: Transaction,
  { inbound, sender, contact, key }: Arrival,
  { subscribers }: Loaded,
): void {
  if (!inbound.content) return;
  const { body, mediaUrls = [], subject = "" } = inbound.content;
  const to = storable(inbound.to[0] ?? sender.address);
  const email = { to: [{ address: to }], cc: [], bcc: [], replyTo: [], subject: storable(subject) };
  const content: Content = {
    type: inbound.type,
    from: contact.address,
    to,
    body: storable(body),
    tags: [],
    extras: {
      mediaUrls: mediaUrls.length > 0 ? mediaUrls.map(storable) : undefined,
      email: inbound.type === "email" ? email : undefined,
    },
  };
  const draft = draftMessage(tx, sender.account_id, "inbound", content);
  const terms = {
    route: sender.route,
    profileId: sender.profile_id,
    priceMicros: 0,
    keyHash: key.hash,
  };
  const message = storeMessage(tx, draft, terms);
  subscribers.publish(tx, eventOf(message, content.extras, { name: "received", to }, tx.nowMs));
}

function obey(tx: Transaction, arrival: Arrival, { optOuts, profiles, meters }: Loaded): void {
  const { inbound, sender, contact } = arrival;
  const rules = profiles.get(sender.profile_id)?.rules ?? DEFAULT_RULES;
  const typed = intentOf(inbound.content?.body ?? "", (intent) => rules[intent].keywords);
  const intent: Intent | undefined = inbound.intent ?? typed;
  if (!intent || inbound.type === "email") return;
  // Undoing a setting in an app lifts only what that setting did, and not a typed STOP.
  if (intent === "start" && !inbound.content && optOuts.blocking(contact)?.reason !== "blocked")
    return;

  const isNews =
    intent === "help" ||
    (intent === "stop"
      ? optOuts.add(tx, contact, inbound.content ? "stop" : "blocked", inbound.sentAtMs)
      : optOuts.lift(tx, contact, inbound.sentAtMs));
  const { reply } = rules[intent];
  if (!isNews || !reply || inbound.answered || !inbound.content) return;
  const meter = meters.window(replyMeterId(contact), HOUR_MS, tx.nowMs);
  if (meter.used >= REPLIES_AN_HOUR) return;
  meters.add(tx, meter, 1);
  queueReply(tx, arrival, reply);
}

/** Carriers require these answers, so no opt-out, limit or balance holds one back. */
function queueReply(tx: Transaction, { sender, contact }: Arrival, body: string): void {
  const { account_id, channel: type, address: from, route, profile_id: profileId } = sender;
  const to = RECIPIENT_ADDRESSES[type].normalise(contact.address);
  const price = unitPrice(tx.account(account_id).plan, type, from);
  if (!to || price === undefined) return;
  const draft = draftMessage(tx, account_id, "reply", {
    type,
    from,
    to,
    body,
    tags: [],
    extras: {},
  });
  storeMessage(tx, draft, { route, profileId, priceMicros: price * draft.units, keyHash: null });
}

/** A person's message cannot be refused for a character that no database holds. */
const storable = (text: string) => text.toWellFormed().replaceAll("\0", "\ufffd");
