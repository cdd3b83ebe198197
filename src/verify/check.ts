import { NOTHING_OWED, postDifference } from "../billing/ledger.ts";
import { tellOfLowBalance } from "../billing/low-balance.ts";
import { Meters } from "../billing/meters.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import { type Desk, keyed } from "../messages/intake.ts";
import { contactOf } from "../recipients/opt-outs.ts";
import { indexBy } from "../support/collections.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { capsOf, forgiveCode } from "./caps.ts";
import { MAX_CHECKS, statusOf, type Verification } from "./verification.ts";

export interface Check {
  readonly accountId: number;
  readonly verificationId: string;
  readonly code: string;
}

/** `valid` is true for one check only: a code is used once. */
export type CheckResult =
  { readonly verification: Verification; readonly valid: boolean } | undefined;

/** Checks are judged in order under the account's lock, so simultaneous guesses win nothing. */
export const checkCodes = keyed(loadDesk, { does: "check" });

async function loadDesk(
  reader: Reader,
  checks: readonly Check[],
  locked: Promise<Transaction>,
): Promise<Desk<Check, CheckResult>> {
  const ids = checks.map((check) => check.verificationId);
  const accountIds = new Set(checks.map((check) => check.accountId));
  const [rows, subscribers, tx] = await Promise.all([
    reader.rowsBy("verifications", "id", ids),
    Subscribers.load(reader, [...accountIds]),
    locked,
  ]);
  const ofCallers = rows.filter((row) => accountIds.has(row.account_id));
  const capsFor = (row: Verification) =>
    capsOf(tx, contactOf(tx, row.account_id, row.channel, row.recipient));
  const meters = await Meters.load(
    reader,
    ofCallers.flatMap(capsFor).map((cap) => cap.meterId),
  );
  const verifications = indexBy(ofCallers, (row) => row.id);

  return {
    admit(tx, { accountId, verificationId, code }) {
      const verification = verifications.get(verificationId);
      if (verification?.account_id !== accountId) return undefined;
      if (statusOf(verification, tx.nowMs) !== "pending") return { verification, valid: false };

      const valid = code === verification.code;
      verification.checks += 1;
      if (valid) {
        verification.status = "verified";
        const owed = { ...NOTHING_OWED, charged_micros: verification.price_micros };
        const wasMicros = tx.account(accountId).balance_micros;
        postDifference(tx, verification, NOTHING_OWED, owed);
        tellOfLowBalance(tx, subscribers, accountId, wasMicros);
        forgiveCode(tx, meters, capsFor(verification), verification.sent_at_ms);
      } else if (verification.checks >= MAX_CHECKS) {
        verification.status = "failed";
      }
      const { id, status, checks } = verification;
      tx.update("verifications", { id, status, checks });
      return { verification, valid };
    },
  };
}
