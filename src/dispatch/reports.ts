// Turns what providers say into reports for `settleReports`.
import type { Database } from "../db/database.ts";
import type { CallOutcome, Receipt, SendOutcome } from "../providers/provider.ts";
import type { Call } from "./call.ts";
import { type News, type Report, type Settlement, settleReports } from "./settle.ts";

export function reportOf(call: Call, provider: string, token: number, result: SendOutcome): Report {
  const { tracked: claimed } = call;
  const accountId = claimed.message.account_id;
  const { attempt } = call.outgoing;
  const exceptions =
    result.refused && new Map([...result.refused].map(([to, refused]) => [to, newsOf(refused)]));
  if (result.kind === "accepted") {
    const { outcome, code } = newsOf(result);
    return {
      accountId,
      provider,
      attempt,
      claimed,
      outcome,
      code,
      exceptions,
      providerRef: result.providerRef,
    };
  }
  const { retryAfterMs, recipientOnly } = result.kind === "unavailable" ? result : {};
  const about = {
    accountId,
    provider,
    attempt,
    claimed,
    claimToken: token,
    retryAfterMs,
    recipientOnly,
  };
  if (!call.isReplay) return { ...about, ...newsOf(result), exceptions };
  // A refusal of the replay says nothing about the first call.
  return {
    ...about,
    outcome: "unknown",
    code: result.code,
    replayAgain: result.kind !== "rejected",
  };
}

function newsOf(result: CallOutcome): News {
  if (result.kind === "accepted") return result.receipt ?? { outcome: "sent" };
  const signal = result.kind === "rejected" && result.bounced ? "bounced" : undefined;
  return { outcome: result.kind, code: result.code, signal };
}

/** Resolves once the receipt is committed. */
export async function recordReceipt(
  db: Database,
  provider: string,
  receipt: Receipt,
): Promise<Settlement> {
  const { attempt, providerRef, recipient, ...news } = receipt;
  // A message never changes account, so this needs no lock. It tells which lock to take.
  const [message] = await db.rowsBy("messages", "id", [attempt.messageId]);
  if (!message) return "no_such_attempt";
  const about = { accountId: message.account_id, provider, attempt, providerRef };
  return db.submit(
    settleReports,
    recipient
      ? { ...about, outcome: "sent", exceptions: new Map([[recipient, news]]) }
      : { ...about, ...news },
  );
}
