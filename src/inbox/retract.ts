import { type Desk, keyed } from "../messages/intake.ts";
import { hasGoneOut } from "../messages/nudge-outcomes.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { type Update, type UpdateName, Updates } from "./updates.ts";

export interface Retraction extends Pick<Update, "id" | "status"> {
  readonly retracted: boolean;
  readonly sendsCancelled: number;
  readonly alreadyNotified: boolean;
}

/** It shares the account's lock with the claim, so it either stops a nudge or sees that it went. */
export const retractUpdates = keyed(
  async (
    reader,
    names: readonly UpdateName[],
  ): Promise<Desk<UpdateName, Retraction | undefined>> => {
    const [updates, subscribers] = await Promise.all([
      Updates.load(
        reader,
        names.map(({ id }) => id),
      ),
      Subscribers.load(
        reader,
        names.map(({ accountId }) => accountId),
      ),
    ]);
    return {
      admit(tx, { accountId, id }) {
        const update = updates.find(accountId, id);
        if (!update) return undefined;
        const retracted = update.status === "active";
        const sendsCancelled = retracted ? updates.end(tx, subscribers, update, "retracted") : 0;
        const alreadyNotified = updates.nudgesOf(update).some(hasGoneOut);
        return { id, status: update.status, retracted, sendsCancelled, alreadyNotified };
      },
    };
  },
  { does: "stop" },
);
