// Compares three accounts of a run: what the clients were told, what the providers took, and what
// the APIs report. It imports nothing, and takes the price from the rate card.

const SMS_MICROS = 4500;
const NO_DELIVERY = { copies: 0 };

export const CHECKS = {
  keys: "Keys with two ids or two answers",
  duplicates: "Duplicates",
  losses: "Losses",
  forbidden: "Sent though refused or stopped",
  statuses: "Statuses that the providers contradict",
  ledger: "Wrong charges or balances",
  webhooks: "Missing webhooks",
  unknowns: "Unknowns past their bound",
  crashes: "Crashes, 500s and failed audits",
};

/** Gives each check's violations, and the run's figures. */
export function check({ workload, world, decisions, report, unknownBound, crashes }) {
  const violations = Object.fromEntries(Object.keys(CHECKS).map((name) => [name, []]));
  const figures = {
    intents: workload.intents.length,
    accepted: 0,
    copies: 0,
    resent: 0,
    unknown: 0,
    unknownByFaults: 0,
    stuck: workload.stuckKeys.length,
  };
  const fault = (name, intent, what) => violations[name].push(`${intent.to}: ${what}`);
  violations.keys.push(...workload.splitKeys.slice(0, 1e4));
  violations.crashes.push(...crashes, ...(report?.audit.ok === false ? ["the audit failed"] : []));

  const rows = report?.accounts.flatMap(({ messages }) => messages) ?? [];
  const byRecipient = Map.groupBy(rows, ({ to }) => to);
  // An erased message has only its id to be known by, and a nudge not even that.
  const erased = new Map(byRecipient.get("")?.map((row) => [row.id, row]));

  for (const intent of workload.intents) {
    const delivery = world.deliveries.get(intent.to) ?? NO_DELIVERY;
    const verdict = decisions.get(intent.to);
    const allowed = verdict === "resend" ? 2 : 1;
    figures.copies += delivery.copies;
    if (intent.isAccepted) figures.accepted += 1;
    if (delivery.copies === 2 && allowed === 2) figures.resent += 1;
    if (intent.isSplit) fault("keys", intent, "it was given two ids");
    if (delivery.copies > allowed) fault("duplicates", intent, `${delivery.copies} copies`);
    const bar = intent.forbiddenBy ?? (intent.isAccepted === false && "a refusal");
    if (bar && delivery.copies > 0) fault("forbidden", intent, `sent despite ${bar}`);

    if (!report) {
      // A stack that reports nothing loses what it neither sent nor had rejected.
      if (delivery.copies === 0 && !delivery.rejected)
        fault(
          "losses",
          intent,
          intent.isAccepted ? "accepted, and never sent" : "its key is stuck",
        );
      continue;
    }
    const [row = erased.get(intent.id), ...more] = byRecipient.get(intent.to) ?? [];
    if (more.length > 0 || (row && !intent.isAccepted))
      fault("keys", intent, "a message that no answer told of");
    if (!row) {
      if (intent.isAccepted && !(intent.isErased && intent.updateId))
        fault("losses", intent, "accepted, and not stored");
      continue;
    }
    const events = world.events.get(intent.updateId ?? row.id) ?? "";
    for (const [name, what] of judge(intent, row, delivery, verdict, events))
      fault(name, intent, `${what} (${row.id}, ${row.status}, ${row.errorCode})`);
    if (row.status === "UNKNOWN") figures.unknown += 1;
    const wasUnknown = row.status === "UNKNOWN" || verdict || events.includes(" message.unknown ");
    if (wasUnknown && !delivery.wasVague) figures.unknownByFaults += 1;
  }

  if (figures.unknownByFaults > unknownBound)
    violations.unknowns.push(`${figures.unknownByFaults} against ${unknownBound}`);
  for (const { name, messages, balanceMicros, reservedMicros } of report?.accounts ?? []) {
    const paid = workload.topUps.reduce(
      (sum, { account, micros }) => (account === name ? sum + micros : sum),
      0,
    );
    const expected = messages.reduce((left, row) => left - row.chargedMicros, paid);
    if (balanceMicros !== expected || reservedMicros !== 0)
      violations.ledger.push(
        `${name} holds ${balanceMicros} and reserves ${reservedMicros}, and should hold ${expected}`,
      );
  }
  return { violations, figures };
}

/** One stored message against its provider's record. */
function* judge(
  intent,
  { id, type, status, errorCode, chargedMicros },
  { copies, rejected, receipt },
  verdict,
  events,
) {
  if (intent.id && intent.id !== id) yield ["keys", `its answer named ${intent.id}`];

  const wasUndelivered = status === "FAILED" && receipt === "undelivered";
  const isStopped = status === "CANCELLED" || status === "SKIPPED";
  // A call that was in doubt may prove not to have been made. The caller is told that it failed.
  const hasCause = rejected || receipt || verdict === "failed" || errorCode === "never_sent";
  if (["QUEUED", "SENDING", "EXPIRED"].includes(status)) yield ["losses", "it never settled"];
  if (isStopped ? !intent.mayBeStopped : status === "FAILED" && !hasCause)
    yield ["losses", "it ended for no cause"];
  if ((status === "SENT" || status === "DELIVERED") && copies === 0)
    yield ["losses", "no provider has it"];

  if (copies > 0 && (isStopped || (status === "FAILED" && !wasUndelivered)))
    yield ["statuses", "a provider took it"];
  if ((status === "DELIVERED") !== (receipt === "delivered"))
    yield ["statuses", `its receipt was ${receipt}`];
  // After a resend, the other copy may still stand as sent or unknown.
  if (receipt === "undelivered" && status !== "FAILED" && verdict !== "resend")
    yield ["statuses", "it was undelivered"];

  const owes = type === "SMS" && (copies > 0 || status === "UNKNOWN");
  if (chargedMicros !== (owes ? SMS_MICROS : 0))
    yield ["ledger", `it was charged ${chargedMicros}`];

  const expected = intent.updateId
    ? nudgeEventOf(type, status)
    : new RegExp(` message.${status.toLowerCase()} `);
  if (expected && !expected.test(events)) yield ["webhooks", `its events were${events || " none"}`];
  if (
    !intent.updateId &&
    status === "DELIVERED" &&
    verdict !== "failed" &&
    !events.includes(" message.sent ")
  )
    yield ["webhooks", "it has no message.sent"];
}

/** The inbox API has no event for a nudge that is merely sent, or for a text that is stopped. */
function nudgeEventOf(type, status) {
  if (status === "FAILED" || status === "UNKNOWN")
    return type === "SMS" ? / sms.(failed|rejected) / : / message.failed /;
  if (type === "SMS") return status === "DELIVERED" && / sms.delivered /;
  return status === "CANCELLED" && / message.not_sent /;
}
