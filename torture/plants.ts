// Faults that are planted in the built code as it loads, to show that the checker can fail.
// Each names the check that must catch it. A test makes sure that every edit still finds its place.

const COMMIT = "await tx.commit();";
const ATTEMPT = "calls.push(callOf(tx, tracked, number, recipients, false));";

export const PLANTS = {
  "requeue on lease expiry": {
    caughtBy: "duplicates",
    edits: [
      [
        'outcome: "unknown",\n    code: "interrupted"',
        'outcome: "unavailable",\n    code: "interrupted"',
      ],
    ],
  },
  "failover on a 500": {
    caughtBy: "duplicates",
    edits: [['kind: "unknown", code: `http_', 'kind: "unavailable", code: `http_']],
  },
  "the key in a second transaction": {
    caughtBy: "keys",
    edits: [
      ['else tx.insert("idempotency_keys", row);', "else (tx.lateKeys ??= []).push(row);"],
      [
        COMMIT,
        `${COMMIT} if (tx.lateKeys) this.#db.transaction([], (next) => tx.lateKeys.forEach((row) => next.insert("idempotency_keys", row))).catch(() => {});`,
      ],
    ],
  },
  "the attempt recorded after the call": {
    caughtBy: "duplicates",
    edits: [
      [
        "this.name = configured.name;",
        "this.name = configured.name; (globalThis.lines ??= {})[this.name] = this;",
      ],
      [
        ATTEMPT,
        `${ATTEMPT} tx.early = calls.at(-1).early = lines[request.provider].make(calls.at(-1), { ...request, beganMs: performance.now() });`,
      ],
      [
        COMMIT,
        `if (tx.early) await Promise.race([tx.early, new Promise((go) => setTimeout(go, 50))]); ${COMMIT}`,
      ],
      ["await line.make(call, booking)", "await (call.early ?? line.make(call, booking))"],
    ],
  },
  "a double refund": {
    caughtBy: "ledger",
    edits: [
      ["balanceMicros: 0 - charged,", "balanceMicros: 0 - (charged < 0 ? 2 * charged : charged),"],
    ],
  },
  "the answer before the commit": {
    caughtBy: "losses",
    edits: [
      [
        COMMIT,
        `for (const job of group) if (job.input.caller) job.resolve(job.output); await new Promise((go) => setTimeout(go, 30)); ${COMMIT}`,
      ],
    ],
  },
  "an opt-out that is not obeyed": {
    caughtBy: "forbidden",
    edits: [
      ['return hasOptedOut ? { reason: "recipient_opted_out" } : void 0;', "return void 0;"],
      ["!inDoubt.has(tracked) ||", "true ||"],
    ],
  },
  "a failure with no event": {
    caughtBy: "webhooks",
    edits: [
      [
        'if (was === now || now === "queued"',
        'if (was === now || now === "failed" || now === "queued"',
      ],
    ],
  },
};
