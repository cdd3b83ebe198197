import { sql } from "kysely";
import type { Operation } from "../db/group-commit.ts";
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "../messages/outbox.ts";
import { EXPIRED, moveMessage, OUTCOMES } from "../messages/states.ts";
import { DAY_MS } from "../support/clock.ts";
import { groupBy } from "../support/collections.ts";
import type { Lane } from "./lanes.ts";

/** A text that no provider has taken in this long would do more harm than good. */
const EXPIRY_MS = DAY_MS;

/** Asks for as many of a lane's messages as can go on the wire to `provider` right now. */
export interface ClaimRequest {
  readonly lane: Lane;
  readonly provider: string;
  readonly limit: number;
  readonly leaseMs: number;
  readonly token: number;
}

export interface Claim {
  /** Each has an open attempt, numbered `attempt_count`. */
  readonly messages: readonly Message[];
  /** Nothing more in the lane is due. */
  readonly exhausted: boolean;
}

/** Commits an attempt for each message before its call, so that a crash cannot hide a send. */
export const claimMessages: Operation<ClaimRequest, Map<string, Message[]>, Claim> = {
  accountsOf: (request) => [request.lane.accountId],

  async load(reader, requests) {
    const byLane = groupBy(requests, (request) => request.lane.key);
    const heads = [...byLane].map(async ([key, ofLane]) => {
      const limit = ofLane.reduce((sum, request) => sum + request.limit, 0);
      return [key, await reader.all(headOf(ofLane[0].lane, limit))] as const;
    });
    return new Map(await Promise.all(heads));
  },

  apply: (tx, requests, heads) =>
    requests.map((request) => {
      const head = heads.get(request.lane.key)?.splice(0, request.limit) ?? [];
      const due = head.filter((message) => message.due_at_ms <= tx.nowMs);
      const messages = [];
      for (const message of due) {
        if (message.created_at_ms + EXPIRY_MS <= tx.nowMs) {
          moveMessage(tx, message, EXPIRED);
        } else {
          openAttempt(tx, message, request);
          messages.push(message);
        }
      }
      return { messages, exhausted: due.length < request.limit };
    }),
};

function headOf({ route, accountId }: Lane, limit: number) {
  return query
    .selectFrom("messages")
    .selectAll()
    .where("status", "=", sql.lit("queued")) // A literal, so that the partial index matches.
    .where("route", "=", route)
    .where("account_id", "=", accountId)
    .orderBy("due_at_ms")
    .limit(limit);
}

function openAttempt(tx: Transaction, message: Message, request: ClaimRequest): void {
  const number = message.attempt_count + 1;
  tx.insert("attempts", {
    message_id: message.id,
    number,
    provider: request.provider,
    claim_token: request.token,
    outcome: "open",
    provider_ref: null,
    error_code: null,
    started_at_ms: tx.nowMs,
    lease_until_ms: tx.nowMs + request.leaseMs,
    updated_at_ms: tx.nowMs,
  });
  const { status, owed } = OUTCOMES.open;
  moveMessage(tx, message, { status, owed, error_code: null }, { attempt_count: number });
}
