import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { ERASED } from "../messages/content.ts";
import { EXPIRED, RECIPIENT_ERASED } from "../messages/halt.ts";
import type { Recipient, Stop, TrackedMessage } from "../messages/tracked.ts";
import { OPTED_OUT_CODE, OptOuts } from "../recipients/opt-outs.ts";
import type { ClaimRequest } from "./claim.ts";
import { loadPausedProviders } from "./pauses.ts";

/** What is checked again in the transaction that commits a call. */
export interface Checks {
  isPaused(request: ClaimRequest): boolean;
  stopFor(tracked: TrackedMessage, recipient: Recipient): Stop | undefined;
}

/** The inbox's own reasons to stop a nudge, handed down at start-up. */
export type LoadVetoes = (
  tx: Transaction,
  nudges: readonly TrackedMessage[],
) => Promise<(nudge: TrackedMessage) => Stop | undefined>;

export async function loadChecks(
  reader: Reader,
  candidates: Promise<readonly TrackedMessage[]>,
  locked: Promise<Transaction>,
  loadVetoes: LoadVetoes,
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
  const nudges = messages.filter(({ message }) => message.purpose === "nudge");
  const [optOuts, vetoOf] = await Promise.all([
    OptOuts.load(reader, contacts),
    loadVetoes(tx, nudges),
  ]);
  return {
    isPaused: ({ lane, provider }) =>
      tx.gap !== undefined ||
      paused.has(provider) ||
      tx.account(lane.account_id).paused_at_ms !== null,
    stopFor(tracked, { address }) {
      const { type, purpose, created_at_ms, expires_at_ms } = tracked.message;
      if (address === ERASED) return RECIPIENT_ERASED;
      const veto = purpose === "nudge" && vetoOf(tracked);
      if (veto) return veto;
      if (expires_at_ms <= tx.nowMs) return EXPIRED;
      if (!inDoubt.has(tracked) || !optOuts.blocking(tracked.contactOf(tx, address), created_at_ms))
        return undefined;
      return { kind: "skipped", code: type === "email" ? "suppressed" : OPTED_OUT_CODE };
    },
  };
}
