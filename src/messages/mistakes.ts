import type { Topic } from "../db/topics.ts";
import type { Transaction } from "../db/transaction.ts";

interface Mistake {
  /** `repeats`: the repeat guard caught one text under a fresh key. */
  readonly kind: "unkeyed" | "repeats";
  readonly accountId: number;
  /** The price of the message that was not sent again. */
  readonly savedMicros?: number;
}

export const CALLER_MISTAKE: Topic<
  Mistake & { readonly credentialId: string; readonly nowMs: number }
> = {
  name: "caller's mistake",
};

export function noteMistake(tx: Transaction, { kind, accountId, savedMicros }: Mistake): void {
  const { credentialId, nowMs } = tx;
  if (credentialId)
    tx.announce(CALLER_MISTAKE, { kind, accountId, savedMicros, credentialId, nowMs });
}
