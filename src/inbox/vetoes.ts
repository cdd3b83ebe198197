import { inboxSettingsOf } from "../accounts/inbox-settings.ts";
import type { LoadVetoes } from "../dispatch/checks.ts";
import { RECIPIENT_ERASED } from "../messages/halt.ts";
import { Directory } from "../recipients/directory.ts";
import { OptOuts } from "../recipients/opt-outs.ts";
import { indexBy } from "../support/collections.ts";
import { unsubscribeCodeOf } from "./nudger.ts";
import { endingCodeOf, isUnread } from "./updates.ts";

const COLUMNS = ["id", "recipient_id", "status", "revision", "seen_revision"] as const;

/** What may have changed since a nudge was queued. It is judged in the claim's own transaction. */
export const loadVetoes: LoadVetoes = async (tx, nudges) => {
  const ids = nudges.flatMap(({ message }) => message.update_id ?? []);
  const rows = await tx.rowsBy("updates", "id", ids, COLUMNS);
  const updates = indexBy(rows, (row): string | null => row.id);
  const people = rows.map((row) => ({ id: row.recipient_id }));
  const hasPaid = nudges.some(({ message }) => message.type !== "email");
  const [unsubscribes, directory] = await Promise.all([
    OptOuts.load(tx, people),
    Directory.load(tx, hasPaid ? people : []),
  ]);

  return ({ message, extras }) => {
    const { type, account_id } = message;
    const update = updates.get(message.update_id);
    if (!update) return RECIPIENT_ERASED;
    if (update.status !== "active") return { kind: "cancelled", code: endingCodeOf(update) };
    if (extras.nudge?.cause && !isUnread(update)) return { kind: "cancelled", code: "opened" };

    const person = { id: update.recipient_id };
    const unsubscribe = unsubscribes.blocking(person, message.created_at_ms);
    if (unsubscribe) return { kind: "skipped", code: unsubscribeCodeOf(unsubscribe, type) };
    if (type !== "sms" && type !== "whatsapp") return undefined;

    if (inboxSettingsOf(tx.account(account_id))[type] === "off")
      return { kind: "skipped", code: `${type}_disabled` };
    // The link would sign in whoever has that number now.
    return directory.isReachedBy(tx, person, message)
      ? undefined
      : { kind: "skipped", code: "no_phone" };
  };
};
