import type { HttpResult } from "../../support/http-post.ts";

/** As arrays, which cross to another thread faster than objects. All threads share `performance.now()`. */
export type Order = readonly [
  id: number,
  origin: string,
  path: string,
  headers: Record<string, string>,
  body: string,
  deadlineMs: number,
];

export type Outcome = readonly [id: number, result: HttpResult];
