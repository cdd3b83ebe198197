import { sql } from "kysely";
import { providersOf } from "../accounts/routes.ts";
import type { Reader } from "../db/reader.ts";

/** One account's queue on one route. Lanes take turns, so that no backlog holds up another. */
export interface Lane {
  readonly key: string;
  readonly route: string;
  readonly providers: readonly string[];
  readonly accountId: number;
  /** How often it has been woken. */
  wakes: number;
}

/** The lanes that this node believes have something due. Only a hint: a claim finds the truth. */
export class WakingLanes {
  readonly #lanes = new Map<string, Lane>();

  /** Longest unserved first. */
  inTurn(): Lane[] {
    return [...this.#lanes.values()];
  }

  wake(route: string, accountId: number): void {
    const key = `${accountId}/${route}`;
    const lane = this.#lanes.get(key);
    if (lane) lane.wakes += 1;
    else this.#lanes.set(key, { key, route, providers: providersOf(route), accountId, wakes: 1 });
  }

  sendToBack(lane: Lane): void {
    this.#lanes.delete(lane.key);
    this.#lanes.set(lane.key, lane);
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
export function findDueLanes(reader: Reader, nowMs: number) {
  const first = sql`order by route, account_id, due_at_ms limit 1`;
  return reader.all(sql<{ route: string; account_id: number }>`
    with recursive heads as (
      select route, account_id, due_at_ms from messages
      where id = (select id from messages where status = 'queued' ${first})
      union all
      select head.route, head.account_id, head.due_at_ms from heads
      join messages head on head.id = coalesce(
        (select id from messages
         where status = 'queued' and route = heads.route and account_id > heads.account_id ${first}),
        (select id from messages where status = 'queued' and route > heads.route ${first})
      )
    )
    select route, account_id from heads where due_at_ms <= ${nowMs}`);
}
