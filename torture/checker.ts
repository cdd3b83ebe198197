// Compares three accounts of a run: what the clients were told, what the providers took, and what
// the APIs report. It imports nothing, and takes the price from the rate card.

const SMS_MICROS = 4500;
const NO_DELIVERY = { calls: 0, copies: 0 };

export const CHECKS = {
  keys: "Keys with two ids or two answers",
  duplicates: "Duplicates",
  losses: "Losses",
  forbidden: "Sent though refused, stopped or not asked for",
  statuses: "Statuses that the providers contradict",
  ledger: "Wrong charges or balances",
  webhooks: "Missing or false webhooks",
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
    unknownAndNotTaken: 0,
    unknownByFaults: 0,
    stuck: workload.stuckKeys.length,
  };
  const fault = (name, intent, what) => violations[name].push(`${intent.to}: ${what}`);
  violations.keys.push(...workload.splitKeys.slice(0, 1e4));
  violations.crashes.push(...crashes, ...(report?.audit.ok === false ? ["the audit failed"] : []));

  const rows = report?.accounts.flatMap(({ messages }) => messages) ?? [];
  const intended = new Set(workload.intents.map(({ to }) => to));
  for (const to of world.deliveries.keys())
    if (!intended.has(to)) fault("forbidden", { to }, "no client asked for it");
  for (const { id, to } of rows)
    if (to !== "" && !intended.has(to)) fault("keys", { to }, `no client asked for ${id}`);
  const byRecipient = Map.groupBy(rows, ({ to }) => to);
  // An erased message has only its id to be known by, and a nudge not even that.
  const erased = new Map(byRecipient.get("")?.map((row) => [row.id, row]));
  const erasedNudges = [];

  for (const intent of workload.intents) {
    const delivery = world.deliveries.get(intent.to) ?? NO_DELIVERY;
    const decision = decisions.get(intent.to);
    const allowed = decision?.verdict === "resend" ? 2 : 1;
    figures.copies += delivery.copies;
    if (intent.isAccepted) figures.accepted += 1;
    if (delivery.copies === 2 && allowed === 2) figures.resent += 1;
    if (intent.isSplit) fault("keys", intent, "it was given two ids");
    if (delivery.copies > allowed) fault("duplicates", intent, `${delivery.copies} copies`);
    const bar = intent.forbiddenBy ?? (intent.isAccepted === false && "a refusal");
    if (bar && delivery.copies > 0) fault("forbidden", intent, `sent despite ${bar}`);
    if (delivery.text && !intent.updateId && !delivery.text.includes(intent.to))
      fault("forbidden", intent, `sent another's text: ${delivery.text}`);

    if (!report) {
      // A stack that reports nothing loses what it neither sent nor had rejected.
      if (intent.isAccepted && delivery.copies === 0 && !delivery.rejected)
        fault("losses", intent, "accepted, and never sent");
      continue;
    }
    const [row = erased.get(intent.id), ...more] = byRecipient.get(intent.to) ?? [];
    if (more.length > 0 || (row && !intent.isAccepted))
      fault("keys", intent, "a message that no answer told of");
    if (!row) {
      if (intent.isAccepted && intent.isErased && intent.updateId)
        erasedNudges.push({ intent, delivery });
      else if (intent.isAccepted) fault("losses", intent, "accepted, and not stored");
      continue;
    }
    erased.delete(row.id);
    const events = world.events.get(intent.updateId ?? row.id) ?? "";
    for (const [name, what] of judge(intent, row, delivery, decision, events))
      fault(name, intent, `${what} (${row.id}, ${row.status}, ${row.errorCode})`);
    if (row.status === "UNKNOWN") figures.unknown += 1;
    if (row.status === "UNKNOWN" && delivery.copies === 0) figures.unknownAndNotTaken += 1;
    const wasUnknown = wasInDoubt(row, decision) || events.includes(" message.unknown ");
    if (wasUnknown && !delivery.wasVague) figures.unknownByFaults += 1;
  }
  for (const [name, what] of judgeErased([...erased.values()], erasedNudges))
    violations[name].push(what);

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

const OPEN = ["QUEUED", "SENDING", "EXPIRED"];

/** `never_sent` is a call that was in doubt, and then proved not to have been made. */
const wasInDoubt = ({ status, errorCode }, decision) =>
  status === "UNKNOWN" || errorCode === "never_sent" || decision !== undefined;

/** Erased nudges cannot be told apart, so they are judged together. */
function* judgeErased(rows, nudges) {
  if (rows.length > nudges.length) yield ["keys", "erased messages that no answer told of"];
  if (rows.length < nudges.length) yield ["losses", "erased nudges are not stored"];
  if (rows.some(({ status }) => OPEN.includes(status)))
    yield ["losses", "an erased nudge never settled"];
  const owed =
    SMS_MICROS *
    nudges.filter(({ intent, delivery }) => intent.to.startsWith("+") && delivery.copies > 0)
      .length;
  const inDoubt = SMS_MICROS * rows.filter(({ status }) => status === "UNKNOWN").length;
  const charged = rows.reduce((sum, { chargedMicros }) => sum + chargedMicros, 0);
  if (charged < owed || charged > owed + inDoubt)
    yield ["ledger", `erased nudges were charged ${charged}, and owed ${owed}`];
}

/** One stored message against its provider's record. */
function* judge(intent, row, delivery, decision, events) {
  const { id, account, type, status, errorCode, chargedMicros } = row;
  const { calls, copies, rejected, receipt } = delivery;
  const verdict = decision?.verdict;
  if (intent.id && intent.id !== id) yield ["keys", `its answer named ${intent.id}`];
  if (intent.account !== account) yield ["ledger", `it is in the account ${account}`];

  const wasUndelivered = status === "FAILED" && receipt === "undelivered";
  const isStopped = status === "CANCELLED" || status === "SKIPPED";
  const hasCause = rejected || receipt || verdict === "failed" || errorCode === "never_sent";
  if (OPEN.includes(status)) yield ["losses", "it never settled"];
  if (isStopped ? !intent.mayBeStopped : status === "FAILED" && !hasCause)
    yield ["losses", "it ended for no cause"];
  if ((status === "SENT" || status === "DELIVERED") && copies === 0)
    yield ["losses", "no provider has it"];
  // A resend that a kill cut off made no call either, but became unknown a second time.
  const wasResent = calls > decision?.calls || intent.updateId || /unknown .*unknown /.test(events);
  if (verdict && status === "UNKNOWN" && !(verdict === "resend" && wasResent))
    yield ["losses", `the verdict "${verdict}" did nothing`];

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

  const isTold = intent.updateId
    ? hasItsNudgeEvent(row, events)
    : hasItsEvents(row, delivery, decision, events);
  if (!isTold) yield ["webhooks", `its events were${events || " none"}`];
}

/** One for each state that it is known to have passed through, and none that nothing accounts for. */
function hasItsEvents(row, { copies, rejected, receipt }, decision, events) {
  const status = row.status.toLowerCase();
  const hadFailed = decision?.verdict === "failed";
  const needed = [
    status,
    status === "delivered" && !hadFailed && "sent",
    wasInDoubt(row, decision) && "unknown",
  ];
  const isPossible = {
    unknown: true,
    sent: copies > 0,
    delivered: receipt === "delivered",
    failed: rejected || hadFailed || receipt === "undelivered" || (decision && copies > 1),
    [status]: true,
  };
  const told = events.match(/(?<= message\.)\w+/g) ?? [];
  return (
    needed.every((name) => !name || told.includes(name)) && told.every((name) => isPossible[name])
  );
}

/** The inbox API has no event for a nudge that is merely sent, or for a text that is stopped. */
function hasItsNudgeEvent({ type, status }, events) {
  if (status === "FAILED" || status === "UNKNOWN")
    return (type === "SMS" ? / sms.(failed|rejected) / : / message.failed /).test(events);
  if (type === "SMS") return status !== "DELIVERED" || / sms.delivered /.test(events);
  return status !== "CANCELLED" || / message.not_sent /.test(events);
}
