// A message's state is never set. It follows from its attempts and rulings, so news may come in
// any order, and twice.
import type { AttemptOutcome, MessageStatus, Row } from "../db/tables.ts";

export type Attempt = Row<"attempts">;
export type Ruling = Row<"rulings">;

/** Where things stand for one recipient. */
export interface Standing {
  readonly status: MessageStatus;
  readonly owes: "reservation" | "price" | "nothing";
  readonly code: string | null;
}

/**
 * What each outcome means. A recipient that was or may have been sent to owes the price, once.
 *
 * `certainty` orders the reports on one attempt: a report replaces the outcome only when it
 * ranks higher. `merit` orders the attempts on one recipient, who takes after the best.
 */
const OUTCOMES: Readonly<
  Record<AttemptOutcome, Omit<Standing, "code"> & { certainty: number; merit: number }>
> = {
  open: { status: "sending", owes: "reservation", certainty: 0, merit: 4 },
  unknown: { status: "unknown", owes: "price", certainty: 1, merit: 3 },
  unavailable: { status: "queued", owes: "reservation", certainty: 2, merit: 0 },
  rejected: { status: "failed", owes: "nothing", certainty: 2, merit: 1 },
  sent: { status: "sent", owes: "price", certainty: 3, merit: 5 },
  undelivered: { status: "failed", owes: "price", certainty: 4, merit: 2 },
  delivered: { status: "delivered", owes: "price", certainty: 5, merit: 6 },
  read: { status: "read", owes: "price", certainty: 6, merit: 7 },
};

/** An email has the first of these that any of its recipients has. */
export const MESSAGE_STATUSES: readonly MessageStatus[] = [
  ...(["sending", "queued", "unknown", "sent", "delivered", "read"] as const),
  ...(["failed", "cancelled", "expired", "skipped", "received"] as const),
];

/** These certainly reached nobody. */
export const NOT_RECEIVED: readonly MessageStatus[] = ["failed", "cancelled", "expired", "skipped"];

const WAITING: Standing = { status: "queued", owes: "reservation", code: null };

export function supersedes(report: AttemptOutcome, recorded: AttemptOutcome): boolean {
  return OUTCOMES[report].certainty > OUTCOMES[recorded].certainty;
}

/** Takes one recipient's attempts and latest ruling. */
export function standingOf(
  attempts: readonly Attempt[],
  latestRuling: Ruling | undefined,
): Standing {
  let best: Attempt | undefined;
  let last: Attempt | undefined;
  for (const attempt of attempts) {
    if (!best || OUTCOMES[attempt.outcome].merit >= OUTCOMES[best.outcome].merit) best = attempt;
    if (!last || attempt.number > last.number) last = attempt;
  }
  const { status, owes } = OUTCOMES[best?.outcome ?? "unavailable"];
  const wasOrMayHaveBeenSent = attempts.some(({ outcome }) => OUTCOMES[outcome].owes === "price");
  const byAttempts: Standing = {
    status,
    owes: wasOrMayHaveBeenSent ? "price" : owes,
    code: status === "queued" ? null : (best?.error_code ?? null),
  };
  const isUnknown = status === "unknown";
  // An open call or evidence of sending overrides whatever was ruled.
  if (status === "sending" || (wasOrMayHaveBeenSent && !isUnknown)) return byAttempts;

  const queued: Standing = isUnknown ? { ...WAITING, owes: "price" } : WAITING;
  if (!latestRuling || latestRuling.after_attempt < (last?.number ?? 0)) {
    return last?.outcome === "unavailable" ? queued : byAttempts;
  }
  const { kind, code } = latestRuling;
  switch (kind) {
    case "resend":
      return queued;
    case "sent":
      return isUnknown ? { status: "sent", owes: "price", code } : byAttempts;
    case "failed": {
      const wasSent = attempts.some(({ outcome }) => outcome === "undelivered");
      return { status: "failed", owes: wasSent ? "price" : "nothing", code };
    }
    default:
      // Stopping a resend does not make the first call any better known.
      return isUnknown ? byAttempts : { status: kind, owes: "nothing", code };
  }
}

export function leadingStanding(standings: readonly Standing[]): Standing {
  const rank = ({ status }: Standing) => MESSAGE_STATUSES.indexOf(status);
  return standings.reduce((a, b) => (rank(b) < rank(a) ? b : a));
}
