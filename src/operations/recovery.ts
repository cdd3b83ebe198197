// After a restore or a failover, whatever could have been sent in the forgotten time is unknown.
import { sql } from "kysely";
import { providersOf, SANDBOX } from "../accounts/routes.ts";
import type { Database } from "../db/database.ts";
import { adoptLineage, findGap, loadMarks, setMark } from "../db/gap.ts";
import type { Operation } from "../db/group-commit.ts";
import { query } from "../db/query.ts";
import type { Transaction } from "../db/transaction.ts";
import { reportEndedLeases } from "../dispatch/leases.ts";
import { settleReports } from "../dispatch/settle.ts";
import { fireAllArmed } from "../inbox/follow-up.ts";
import { Nudger, type Site } from "../inbox/nudger.ts";
import type { UpdateName } from "../inbox/updates.ts";
import { TrackedMessage } from "../messages/tracked.ts";
import { InputError } from "../support/input-error.ts";
import { timeOrNull } from "../support/time.ts";
import { Subscribers } from "../webhooks/subscribers.ts";

const BATCH_SIZE = 500;
/** It is what `unknown list --code` takes. */
const GAP_CODE = "restored";

export async function describeGap(db: Database) {
  const [cause, marks] = await Promise.all([findGap(db), loadMarks(db)]);
  return {
    held: cause !== undefined,
    cause: cause ?? null,
    backedUpAt: timeOrNull(marks.backed_up_at_ms ? Number(marks.backed_up_at_ms) : null),
    synchronous: marks.synchronous !== undefined,
  };
}

/** Safe to repeat, on any number of nodes. It leaves alone what was decided after the gap was noticed. */
export async function quarantine(db: Database): Promise<void> {
  const marks = await db.transaction([], async (tx) => {
    await tx.lockShared();
    const [gap, stored] = await Promise.all([findGap(tx), loadMarks(tx)]);
    if (!gap) return undefined;
    const gap_noticed_at_ms = stored.gap_noticed_at_ms ?? String(tx.nowMs);
    setMark(tx, "gap_noticed_at_ms", gap_noticed_at_ms);
    return { ...stored, gap_noticed_at_ms };
  });
  if (!marks) return;
  const noticedAtMs = Number(marks.gap_noticed_at_ms);

  const armed = query
    .selectFrom("updates")
    .select(["id", "account_id as accountId"])
    .where("follow_up_at_ms", "is not", null);
  const firing = presumingFired({ url: marks.site_url ?? "" });
  const names = await db.all(armed);
  for (let start = 0; start < names.length; start += BATCH_SIZE) {
    await Promise.all(
      names.slice(start, start + BATCH_SIZE).map((name) => db.submit(firing, name)),
    );
  }

  // Each pass takes its rows out of the search.
  const untilNone = async <Item>(
    find: () => Promise<Item[]>,
    settle: (item: Item) => Promise<unknown>,
  ) => {
    for (let items = await find(); items.length > 0 && (await findGap(db)); items = await find()) {
      await Promise.all(items.map(settle));
    }
  };
  await untilNone(
    () => reportEndedLeases(db, Number.MAX_SAFE_INTEGER),
    (report) => db.submit(settleReports, { ...report, code: GAP_CODE }),
  );
  const due = query
    .selectFrom("messages")
    .select(["id", "account_id as accountId"])
    .where("status", "=", sql.lit("queued"))
    .where("route", "<>", SANDBOX)
    .where("due_at_ms", "<=", await db.nowMs())
    .where("updated_at_ms", "<=", noticedAtMs)
    .limit(BATCH_SIZE);
  await untilNone(
    () => db.all(due),
    (name) => db.submit(presumeSent, { ...name, noticedAtMs }),
  );
}

/** The old database may have gone on sending until now, so what has fallen due is swept up once more. */
export async function acknowledgeGap(db: Database) {
  const before = await describeGap(db);
  if (!before.held) return { ...before, acknowledged: false };
  await quarantine(db);
  await db.transaction([], async (tx) => {
    await tx.lockShared();
    for (const name of ["gap", "gap_noticed_at_ms", "backed_up_at_ms"] as const)
      setMark(tx, name, undefined);
    adoptLineage(tx);
  });
  return { ...before, held: false, acknowledged: true };
}

export function declareReplication(db: Database, synchronous: boolean) {
  return db.transaction([], async (tx) => {
    if (!tx.dialect.lineage) throw new InputError("Only PostgreSQL has replication to declare.");
    if (await findGap(tx))
      throw new InputError(
        "There is a gap. Settle it first, with `sendonce recovery acknowledge`.",
      );
    setMark(tx, "synchronous", synchronous ? "yes" : undefined);
    adoptLineage(tx);
    return { synchronous };
  });
}

type Named = UpdateName & { readonly noticedAtMs: number };

const presumeSent: Operation<Named, [Map<string, TrackedMessage>, Subscribers], void> = {
  accountsOf: ({ accountId }) => [accountId],
  load: (reader, names) =>
    Promise.all([
      TrackedMessage.load(
        reader,
        names.map(({ id }) => id),
      ),
      Subscribers.load(
        reader,
        names.map(({ accountId }) => accountId),
      ),
    ]),
  apply: (tx, names, [messages, subscribers]) =>
    names.map(({ id, noticedAtMs }) => {
      const tracked = messages.get(id);
      if (
        tx.gap &&
        tracked?.message.status === "queued" &&
        tracked.message.updated_at_ms <= noticedAtMs
      ) {
        markUnknown(tx, subscribers, tracked);
      }
      return undefined;
    }),
};

const presumingFired = (site: Site): Operation<UpdateName, Nudger, void> => ({
  accountsOf: ({ accountId }) => [accountId],
  load: (reader, names, locked) => Nudger.loadFor(reader, locked, site, names),
  apply: (tx, names, nudger) =>
    names.map(({ accountId, id }) => {
      const update = nudger.updates.find(accountId, id);
      if (!update || !tx.gap) return undefined;
      const earlier = nudger.updates.nudgesOf(update).length;
      fireAllArmed(tx, nudger, update);
      for (const nudge of nudger.updates.nudgesOf(update).slice(earlier)) {
        if (nudge.message.route !== SANDBOX) markUnknown(tx, nudger.subscribers, nudge);
      }
      return undefined;
    }),
});

/** The attempt is the one that the forgotten call would have been, so its receipt still settles it. */
function markUnknown(tx: Transaction, subscribers: Subscribers, tracked: TrackedMessage): void {
  const [provider = ""] = providersOf(tracked.message.route);
  const number = tracked.openAttempt(tx, tracked.having("queued"), {
    provider,
    token: 0,
    replayScope: null,
    leaseMs: 0,
  });
  for (const attempt of tracked.attempts.filter((one) => one.number === number)) {
    tracked.changeAttempt(tx, attempt, { outcome: "unknown", error_code: GAP_CODE });
  }
  tracked.advance(tx, subscribers, { attempt_count: number });
}
