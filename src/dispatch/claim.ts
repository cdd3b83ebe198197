import type { Operation } from "../db/group-commit.ts";
import type { Reader } from "../db/reader.ts";
import type { Transaction } from "../db/transaction.ts";
import type { Message } from "../messages/message.ts";
import { type Recipient, TrackedMessage } from "../messages/tracked.ts";
import { groupBy } from "../support/collections.ts";
import { Subscribers } from "../webhooks/subscribers.ts";
import { type Call, callOf } from "./call.ts";
import { type Checks, type LoadVetoes, loadChecks } from "./checks.ts";
import type { Lane } from "./lanes.ts";

/** Asks for as many of a lane's messages as can go on the wire to `provider` right now. */
export interface ClaimRequest {
  readonly lane: Lane;
  readonly provider: string;
  readonly replayScope: string | null;
  readonly limit: number;
  readonly leaseMs: number;
  readonly token: number;
}

export interface Claim {
  readonly calls: readonly Call[];
  /** Nothing more in the lane can go now. */
  readonly exhausted: boolean;
  readonly isPaused?: boolean;
}

export const PAUSED: Claim = { calls: [], exhausted: true, isPaused: true };

/** Reads each lane once, for all the requests on it. They then take their shares in order. */
export async function loadHeads<Item>(
  requests: readonly ClaimRequest[],
  read: (lane: Lane, limit: number) => Promise<Item[]>,
): Promise<Map<string, Item[]>> {
  const heads = [...groupBy(requests, ({ lane }) => lane.key)].map(async ([key, ofLane]) => {
    const limit = ofLane.reduce((sum, request) => sum + request.limit, 0);
    return [key, await read(ofLane[0].lane, limit)] as const;
  });
  return new Map(await Promise.all(heads));
}

type Loaded = [Map<string, TrackedMessage[]>, Checks, Subscribers];

/** Commits an attempt for each message before its call, so that a crash cannot hide a send. */
export const claimingMessages = (
  loadVetoes: LoadVetoes,
): Operation<ClaimRequest, Loaded, Claim> => ({
  accountsOf: (request) => [request.lane.account_id],

  load(reader, requests, locked) {
    const heads = loadHeads(requests, async (lane, limit) =>
      TrackedMessage.complete(reader, await headOf(reader, lane, limit)),
    );
    const candidates = heads.then((byLane) => [...byLane.values()].flat());
    const accountIds = requests.map((request) => request.lane.account_id);
    return Promise.all([
      heads,
      loadChecks(reader, candidates, locked, loadVetoes),
      Subscribers.load(reader, accountIds),
    ]);
  },

  apply: (tx, requests, [heads, checks, subscribers]) =>
    requests.map((request) => {
      if (checks.isPaused(request)) return PAUSED;
      const head = heads.get(request.lane.key)?.splice(0, request.limit) ?? [];
      const due = head.filter(({ message }) => message.due_at_ms <= tx.nowMs);
      const calls = [];
      for (const tracked of due) {
        const recipients = screen(tx, tracked, checks);
        if (recipients.length === 0) {
          tracked.advance(tx, subscribers);
          continue;
        }
        const number = tracked.openAttempt(tx, recipients, request);
        tracked.advance(tx, subscribers, { attempt_count: number, claim_token: request.token });
        calls.push(callOf(tx, tracked, number, recipients, false));
      }
      return { calls, exhausted: due.length < request.limit };
    }),
});

// Not built with Kysely, which would take longer than running it.
const HEAD = `select * from messages
  where status = 'queued' and route = $1 and account_id = $2 and purpose = $3
  order by due_at_ms limit $4`;

function headOf(reader: Reader, { route, account_id, purpose }: Lane, limit: number) {
  const values = [route, account_id, purpose, limit];
  return reader.run({ sql: HEAD, values, prepare: true }) as Promise<Message[]>;
}

/** Gives the recipients that this call is for, and rules out those that may have none. */
function screen(tx: Transaction, tracked: TrackedMessage, checks: Checks): readonly Recipient[] {
  const { extras } = tracked;
  const allowed = [];
  for (const recipient of tracked.having("queued")) {
    const stop = checks.stopFor(tracked, recipient);
    if (stop) tracked.rule(tx, [recipient], stop);
    else allowed.push(recipient);
  }

  // Some providers need a visible recipient, and blind copies must not see one another.
  const visible = extras.email ? extras.email.to.length + extras.email.cc.length : 1;
  return allowed.some(({ index }) => index < visible) ? allowed : allowed.slice(0, 1);
}
