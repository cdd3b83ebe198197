/** The same day and time so many months on, in UTC. In a short month it is the last day. */
export function monthsAfter(startMs: number, months: number): number {
  const start = new Date(startMs);
  const [year, month] = [start.getUTCFullYear(), start.getUTCMonth() + months];
  const lastDay = new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
  return start.setUTCFullYear(year, month, Math.min(start.getUTCDate(), lastDay));
}

/** The first of `anchorMs` and its monthly anniversaries that is after `nowMs`. */
export function nextAnniversaryMs(anchorMs: number, nowMs: number): number {
  let months = 0;
  while (monthsAfter(anchorMs, months) <= nowMs) months += 1;
  return monthsAfter(anchorMs, months);
}
