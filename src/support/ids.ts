import { monotonicFactory } from "ulid";

// Ids are names, not secrets, so they need no costly randomness.
const nextUlid = monotonicFactory(Math.random);

/** A prefixed ULID. Ids sort by time, so tables grow at one end and history needs no sort. */
export function newId(prefix: "msg" | "org", nowMs: number): string {
  return `${prefix}_${nextUlid(nowMs)}`;
}
