import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Recipient, TrackedMessage } from "../messages/tracked.ts";
import { OptOuts } from "../recipients/opt-outs.ts";
import type { ClaimRequest } from "./claim.ts";
import { loadPausedProviders } from "./pauses.ts";

/** What is checked again in the transaction that commits a call. */
export interface Checks {
  isPaused(request: ClaimRequest): boolean;
  hasOptedOut(tracked: TrackedMessage, recipient: Recipient): boolean;
}

export async function loadChecks(
  reader: Reader,
  candidates: Promise<readonly TrackedMessage[]>,
  locked: Promise<Transaction>,
): Promise<Checks> {
  const [paused, messages, tx] = await Promise.all([
    loadPausedProviders(reader),
    candidates,
    locked,
  ]);
  // Acceptance checked the others, and nobody has opted out since. That spares most claims a read.
  const inDoubt = new Set(
    messages.filter(
      ({ message, extras, recipients }) =>
        !extras.despiteOptOut &&
        (recipients.length > 1 ||
          message.created_at_ms <= tx.account(message.account_id).last_opt_out_at_ms),
    ),
  );
  const contacts = [...inDoubt].flatMap((tracked) =>
    tracked.recipients.map(({ address }) => tracked.contactOf(tx, address)),
  );
  const optOuts = await OptOuts.load(reader, contacts);
  return {
    isPaused: ({ lane, provider }) =>
      paused.has(provider) || tx.account(lane.account_id).paused_at_ms !== null,
    hasOptedOut: (tracked, { address }) =>
      inDoubt.has(tracked) &&
      optOuts.blocking(tracked.contactOf(tx, address), tracked.message.created_at_ms) !== undefined,
  };
}
