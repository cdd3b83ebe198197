import { sql } from "kysely";
import { providersOf } from "../accounts/routes.ts";
import type { Reader } from "../db/reader.ts";
import type { Purpose } from "../db/tables.ts";

export interface LaneName {
  readonly route: string;
  readonly account_id: number;
  /** A replay's route is the one provider that had the attempt. */
  readonly purpose: Purpose | "replay";
}

/** One account's queue of one purpose on one route. Lanes take turns, so no backlog holds up another. */
export interface Lane extends LaneName {
  readonly key: string;
  readonly providers: readonly string[];
  /** How often it has been woken. */
  wakes: number;
}

/** Someone is waiting for a login code, or for the answer to their STOP. */
export const isUrgent = ({ purpose }: LaneName) => purpose === "verify" || purpose === "reply";

/** The lanes that this node believes have something due. Only a hint: a claim finds the truth. */
export class WakingLanes {
  readonly #lanes = new Map<string, Lane>();
  readonly #paused = new Set<string>();

  /** Longest unserved first. */
  inTurn(): Lane[] {
    return [...this.#lanes.values()];
  }

  wake({ route, account_id, purpose }: LaneName): void {
    const key = `${account_id}/${purpose}/${route}`;
    const lane = this.#lanes.get(key);
    if (lane) lane.wakes += 1;
    else if (!this.#paused.has(key)) {
      const providers = providersOf(route);
      this.#lanes.set(key, { key, route, account_id, purpose, providers, wakes: 1 });
    }
  }

  sendToBack(lane: Lane): void {
    this.#lanes.delete(lane.key);
    this.#lanes.set(lane.key, lane);
  }

  /** Until `endPauses`, nothing wakes it. Else each new message would cost a claim that gets none. */
  pause(lane: Lane): void {
    this.#lanes.delete(lane.key);
    this.#paused.add(lane.key);
  }

  endPauses(): void {
    this.#paused.clear();
  }

  /** Forgets the lane, unless it was woken again after `wakes` was read. */
  rest(lane: Lane, wakes: number): void {
    if (this.#lanes.get(lane.key) === lane && lane.wakes === wakes) {
      this.#lanes.delete(lane.key);
    }
  }
}

/**
 * Finds the lanes with something due, whichever node queued it. It hops through the queue's index
 * from each lane's first message to the next lane's, so a long queue costs no more than a short one.
 */
export function findDueLanes(reader: Reader, nowMs: number, { evenIfPaused = false } = {}) {
  const firstWhere = (condition: string) => sql`(
    select id from messages where status = 'queued' and ${sql.raw(condition)}
    order by route, account_id, purpose, due_at_ms limit 1)`;
  return reader.all(sql<LaneName & { due_at_ms: number }>`
    with recursive heads as (
      select route, account_id, purpose, due_at_ms from messages where id = ${firstWhere("true")}
      union all
      select head.route, head.account_id, head.purpose, head.due_at_ms from heads
      join messages head on head.id = coalesce(
        ${firstWhere("route = heads.route and account_id = heads.account_id and purpose > heads.purpose")},
        ${firstWhere("route = heads.route and account_id > heads.account_id")},
        ${firstWhere("route > heads.route")}
      )
    )
    select route, account_id, purpose, due_at_ms from heads join accounts on accounts.id = account_id
    where due_at_ms <= ${nowMs} and ${sql.raw(evenIfPaused ? "true" : "paused_at_ms is null")}`);
}
