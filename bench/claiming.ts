import assert from "node:assert";
import { createAccount } from "../src/accounts/accounts.ts";
import { openDatabase } from "../src/db/database.ts";
import { claimingMessages } from "../src/dispatch/claim.ts";
import { findDueLanes, WakingLanes } from "../src/dispatch/lanes.ts";
import { loadVetoes } from "../src/inbox/vetoes.ts";
import { draftMessage } from "../src/messages/draft.ts";
import { storeMessage } from "../src/messages/message.ts";
import { scratchDatabase } from "../test/support/scratch-database.ts";
import { timeRepeatedly } from "./timing.ts";

const CLAIM = { provider: "main", replayScope: null, limit: 64, leaseMs: 34_000, token: 1 };
const TERMS = { route: "main", profileId: null, priceMicros: 4500, keyHash: null };
const CONTENT = { type: "sms", from: "+14155550100", body: "It shipped.", tags: [], extras: {} };
const FILL_BATCH = 5000;
const claimMessages = claimingMessages(loadVetoes);

/** Times a poll and a claim, over and over, on a queue that is topped up to `depth` in between. */
export async function claiming({ postgresUrl, seconds, depth }) {
  const database = await scratchDatabase(postgresUrl);
  const db = await openDatabase(database.location, { create: true });
  try {
    const { account } = await createAccount(db, "bench", "self-hosted");
    const draft = draftMessage(db, account.id, "send", { ...CONTENT, to: "+15557654321" });
    const queue = (count) =>
      db.transaction([account.id], (tx) => {
        for (let made = 0; made < count; made++) storeMessage(tx, draft, TERMS);
      });
    for (let left = depth; left > 0; left -= FILL_BATCH) await queue(Math.min(left, FILL_BATCH));

    async function claim() {
      const lanes = new WakingLanes();
      for (const lane of await findDueLanes(db, Date.now())) lanes.wake(lane);
      const { calls } = await db.submit(claimMessages, { ...CLAIM, lane: lanes.inTurn()[0] });
      assert.equal(calls.length, CLAIM.limit);
    }
    const { perSecond, p99Ms } = await timeRepeatedly(seconds, claim, () => queue(CLAIM.limit));
    return { perSecond: perSecond * CLAIM.limit, p99Ms };
  } finally {
    await db.close();
    await database.remove();
  }
}
