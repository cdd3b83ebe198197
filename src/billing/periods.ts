/** The first monthly anniversary after `nowMs`, in UTC. A short month's falls on its last day. */
export function nextAnniversaryMs(openedAtMs: number, nowMs: number): number {
  const opened = new Date(openedAtMs);
  const now = new Date(nowMs);
  const anniversaryIn = (month: number) => {
    const lastDay = new Date(Date.UTC(now.getUTCFullYear(), month + 1, 0)).getUTCDate();
    const day = Math.min(opened.getUTCDate(), lastDay);
    return new Date(opened).setUTCFullYear(now.getUTCFullYear(), month, day);
  };
  const thisMonths = anniversaryIn(now.getUTCMonth());
  return thisMonths > nowMs ? thisMonths : anniversaryIn(now.getUTCMonth() + 1);
}
