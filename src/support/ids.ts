import { encodeTime, ulid } from "ulid";

type Prefix = "msg" | "org" | "evt" | "whk" | "ver" | "tmpl" | "upd" | "tok" | "log" | "try";

const DIGITS = [..."0123456789ABCDEFGHJKMNPQRSTVWXYZ"];
const ENDINGS = DIGITS.flatMap((first) => DIGITS.map((second) => first + second));

let stem = "";
let stemMs = 0;
let used = 0;
let lastNowMs = 0;

/**
 * A prefixed ULID. Ids sort by time, so tables grow at one end and history needs no sort. Those
 * of one millisecond share a stem and count up, which keeps them in order and costs little.
 */
export function newId(prefix: Prefix, nowMs: number): string {
  // Retention goes by ids, so a clock that was ahead must not leave them there.
  const wasPutBack = nowMs < lastNowMs;
  lastNowMs = nowMs;
  if (nowMs > stemMs || wasPutBack || used === ENDINGS.length) {
    stemMs = wasPutBack ? nowMs : Math.max(nowMs, stemMs + 1);
    // Ids are names, not secrets, so they need no costly randomness.
    stem = ulid(stemMs, Math.random).slice(0, -2);
    used = 0;
  }
  return `${prefix}_${stem}${ENDINGS[used++]}`;
}

/** Sorts before every id made at this time or later. */
export const firstIdAt = (prefix: Prefix, ms: number): string => `${prefix}_${encodeTime(ms)}`;

export const AFTER_ALL_IDS = "~";
