import { DEFAULT_RULES, loadProfiles, type Profile } from "../accounts/profiles.ts";
import { Meters } from "../billing/meters.ts";
import type { Database } from "../db/database.ts";
import type { Operation } from "../db/group-commit.ts";
import type { Transaction } from "../db/transaction.ts";
import { type BoundKey, bindKey, KeyBook, type KeyPolicy } from "../idempotency/keys.ts";
import { type Content, emailTo } from "../messages/content.ts";
import { draftMessage } from "../messages/draft.ts";
import { eventOf } from "../messages/events.ts";
import { storeMessage } from "../messages/message.ts";
import { whatsAppReplyEventOf } from "../messages/nudge-events.ts";
import { hideLinks } from "../messages/nudge-link.ts";
import type { Inbound } from "../providers/provider.ts";
import { RECIPIENT_ADDRESSES } from "../recipients/addresses.ts";
import { Directory } from "../recipients/directory.ts";
import { type Intent, intentOf } from "../recipients/keywords.ts";
import { type Contact, contactOf, OptOuts } from "../recipients/opt-outs.ts";
import { DAY_MS } from "../support/clock.ts";
import type { Verification } from "../verify/verification.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { answerCaps, queueAnswer } from "./answer.ts";
import { findOwners, type Owner } from "./owner.ts";

// Providers repeat callbacks, and a repeated START must not undo a later STOP.
const INBOUND_KEYS: KeyPolicy = { scope: "inbound", keepMs: 90 * DAY_MS, storesRefusals: false };

interface Arrival {
  readonly inbound: Inbound;
  readonly sender: Owner;
  readonly contact: Contact;
  readonly key: BoundKey;
}

interface Loaded {
  readonly keys: KeyBook;
  readonly optOuts: OptOuts;
  readonly meters: Meters;
  readonly profiles: Map<number | null, Profile>;
  readonly subscribers: Subscribers;
  readonly verifications: readonly Verification[];
  readonly directory: Directory;
}

/** Resolves once it is committed. False when there is no telling which account it is for. */
export async function receive(db: Database, provider: string, inbound: Inbound): Promise<boolean> {
  const owners = await findOwners(db, provider, inbound);
  await Promise.all(owners.map((sender) => receiveFor(db, provider, sender, inbound)));
  return owners.length > 0;
}

export function receiveFor(
  db: Database,
  provider: string,
  sender: Owner,
  inbound: Inbound,
): Promise<void> {
  const { account_id, channel } = sender;
  const from = RECIPIENT_ADDRESSES[channel].normalise(inbound.from) ?? storable(inbound.from);
  return db.submit(receiveAll, {
    inbound,
    sender,
    contact: contactOf(db, account_id, channel, from),
    key: bindKey(INBOUND_KEYS, account_id, `${provider}/${inbound.providerRef}`, null),
  });
}

const receiveAll: Operation<Arrival, Loaded, void> = {
  accountsOf: ({ sender }) => [sender.account_id],

  async load(reader, arrivals) {
    const contacts = arrivals.map(({ contact }) => contact);
    const [keys, optOuts, meters, profiles, subscribers, verifications, directory] =
      await Promise.all([
        KeyBook.load(
          reader,
          arrivals.map(({ key }) => key),
        ),
        OptOuts.load(reader, contacts),
        Meters.load(
          reader,
          contacts.flatMap(answerCaps).map((cap) => cap.meterId),
        ),
        loadProfiles(
          reader,
          arrivals.map(({ sender }) => sender.profile_id),
        ),
        Subscribers.load(
          reader,
          contacts.map((contact) => contact.account_id),
        ),
        reader.rowsBy(
          "verifications",
          "recipient_id",
          contacts.map((contact) => contact.id),
        ),
        Directory.load(
          reader,
          [],
          contacts.filter(({ channel }) => channel === "whatsapp"),
        ),
      ]);
    return { keys, optOuts, meters, profiles, subscribers, verifications, directory };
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
  { subscribers, verifications, directory }: Loaded,
): void {
  if (!inbound.content) return;
  const { body, mediaUrls = [], subject = "" } = inbound.content;
  // A reply may quote a code or a sign-in link that still works.
  const hideSecrets = (text: string) =>
    verifications
      .filter((row) => row.recipient_id === contact.id && row.expires_at_ms > tx.nowMs && row.code)
      .reduce(
        (hidden, { code }) => hidden.replace(new RegExp([...code].join("[\\s.-]?"), "g"), "••••••"),
        hideLinks(storable(text)),
      );
  const to = sender.writtenTo;
  const email = emailTo(to, hideSecrets(subject));
  const content: Content = {
    type: inbound.type,
    from: contact.address,
    to,
    body: hideSecrets(body),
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
  if (inbound.type === "whatsapp") {
    subscribers.publish(tx, whatsAppReplyEventOf(message, directory.holderOf(tx, contact)));
  }
}

function obey(tx: Transaction, arrival: Arrival, { optOuts, profiles, meters }: Loaded): void {
  const { inbound, sender, contact } = arrival;
  const profile = profiles.get(sender.profile_id);
  const rules = profile?.rules ?? DEFAULT_RULES;
  const typed = intentOf(inbound.content?.body ?? "", (intent) => rules[intent].keywords);
  const intent: Intent | undefined = inbound.intent ?? typed;
  if (!intent || inbound.type === "email") return;
  const standing = optOuts.blocking(contact)?.reason;
  if (intent === "start" && standing === "erased") return;
  // Undoing a setting in an app lifts only what that setting did, and not a typed STOP.
  if (intent === "start" && !inbound.content && standing !== "blocked") return;

  const isNews =
    intent === "help" ||
    (intent === "stop"
      ? optOuts.add(tx, contact, inbound.content ? "stop" : "blocked", inbound.sentAtMs)
      : optOuts.lift(tx, contact, inbound.sentAtMs));
  const body = rules[intent].reply;
  if (!isNews || !body || inbound.answered || !inbound.content) return;
  const isOptedOut = optOuts.blocking(contact) !== undefined;
  const confirmsStop = intent === "stop";
  queueAnswer(tx, meters, { sender, profile, contact, body, isOptedOut, confirmsStop });
}

/** A person's message cannot be refused for a character that no database holds. */
const storable = (text: string) => text.toWellFormed().replaceAll("\0", "\ufffd");
