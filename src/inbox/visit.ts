// The recipient's side: following a link, and reading.
import { SANDBOX } from "../accounts/routes.ts";
import { defaultSender, listSenders } from "../accounts/senders.ts";
import type { Database } from "../db/database.ts";
import type { Operation } from "../db/group-commit.ts";
import { updateEventOf } from "../messages/nudge-events.ts";
import { readToken } from "../messages/nudge-link.ts";
import { Directory, personOf } from "../recipients/directory.ts";
import type { Contact } from "../recipients/opt-outs.ts";
import { DAY_MS } from "../support/clock.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { Updates } from "./updates.ts";

export const LINK_LIFETIME_DAYS = 30;

export interface Visitor {
  readonly person: Contact;
  /** The one that the link was sent for. */
  readonly updateId: string;
  /** An expired link shows nothing, and can still unsubscribe. */
  readonly isExpired: boolean;
}

/** Nothing for a link that is forged, erased, or was sent to a number that is no longer theirs. */
export async function signIn(db: Database, token: string): Promise<Visitor | undefined> {
  const messageId = readToken(db, token);
  const [nudge] = messageId ? await db.rowsBy("messages", "id", [messageId]) : [];
  if (!nudge?.update_id) return undefined;
  const [[update], nowMs] = await Promise.all([
    db.rowsBy("updates", "id", [nudge.update_id], ["id", "recipient_email"]),
    db.nowMs(),
  ]);
  if (!update) return undefined;
  const person = personOf(db, nudge.account_id, update.recipient_email);
  if (
    nudge.type !== "email" &&
    !(await Directory.load(db, [person])).isReachedBy(db, person, nudge)
  ) {
    return undefined;
  }
  // The caller can look a sandbox link up, so it must not open an inbox that has since become real.
  if (
    nudge.route === SANDBOX &&
    defaultSender(await listSenders(db, nudge.account_id), "email")?.route !== SANDBOX
  ) {
    return undefined;
  }
  return {
    person,
    updateId: update.id,
    isExpired: nowMs >= nudge.due_at_ms + LINK_LIFETIME_DAYS * DAY_MS,
  };
}

export interface Reading {
  readonly person: Contact;
  readonly updateId: string;
  /** The one that was on the screen. */
  readonly revision: number;
}

/** Reading an update calls off its escalation and its fallback. */
export const noteReadings: Operation<Reading, [Updates, Subscribers], void> = {
  accountsOf: ({ person }) => [person.account_id],

  load: (reader, readings) =>
    Promise.all([
      Updates.load(
        reader,
        readings.map(({ updateId }) => updateId),
      ),
      Subscribers.load(
        reader,
        readings.map(({ person }) => person.account_id),
      ),
    ]),

  apply: (tx, readings, [updates, subscribers]) =>
    readings.map(({ person, updateId, revision }) => {
      const update = updates.find(person.account_id, updateId);
      if (update?.recipient_id !== person.id || update.status === "retracted") return undefined;
      if (revision <= update.seen_revision || revision > update.revision) return undefined;
      if (update.opened_at_ms === null) subscribers.publish(tx, updateEventOf(update, "opened"));
      updates.change(tx, update, {
        seen_revision: revision,
        opened_at_ms: update.opened_at_ms ?? tx.nowMs,
      });
      if (revision === update.revision)
        updates.arm(tx, update, { escalation: undefined, fallback: undefined });
      return undefined;
    }),
};
