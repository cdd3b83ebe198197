import { isMovingAway } from "../db/gap.ts";
import type { Operation } from "../db/group-commit.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { TrackedMessage } from "./tracked.ts";

export const EXPIRED = { kind: "expired", code: "expired" } as const;
export const RECIPIENT_ERASED = { kind: "cancelled", code: "erased" } as const;

export interface HaltRequest {
  readonly accountId: number;
  readonly messageId: string;
  readonly kind: "cancelled" | "expired";
}

type Loaded = [Map<string, TrackedMessage>, Subscribers];

/**
 * Ends what is still queued of a message, and gives the message as it then stands. It shares the
 * account's lock with the claim, so it either wins or sees that it lost.
 */
export const haltMessages: Operation<HaltRequest, Loaded, TrackedMessage | "held" | undefined> = {
  accountsOf: (request) => [request.accountId],

  load(reader, requests) {
    const ids = requests.map((request) => request.messageId);
    const accountIds = requests.map((request) => request.accountId);
    return Promise.all([TrackedMessage.load(reader, ids), Subscribers.load(reader, accountIds)]);
  },

  apply: (tx, requests, [messages, subscribers]) =>
    requests.map(({ accountId, messageId, kind }) => {
      const tracked = messages.get(messageId);
      if (tracked?.message.account_id !== accountId) return undefined;
      // What has fallen due may have gone, and only looks queued.
      if (tx.gap && (isMovingAway(tx.gap) || tracked.message.due_at_ms <= tx.nowMs)) return "held";
      if (kind === "cancelled") tracked.halt(tx, subscribers, { kind });
      else if (tracked.message.expires_at_ms <= tx.nowMs) tracked.halt(tx, subscribers, EXPIRED);
      return tracked;
    }),
};
