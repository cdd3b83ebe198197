import * as fc from "fast-check";
import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { SENDER } from "../support/client.ts";
import { MINUTE, PRICE } from "../support/helpers.ts";
import { RUNS, SEED } from "../support/hostile.ts";
import { startWithAccount } from "../support/system.ts";

test(`a key replays for the same meaning however it is written, and for no other (seed ${SEED})`, async () => {
  const { acme } = await startWithAccount();
  await acme.set({ paused: true });
  // Few values, so that two draws often differ in just one field, or in none.
  const FIELDS = {
    to: ["+15557654321", "+15557654322"],
    body: ["a", "a ", "A", '","'],
    tags: [[], ["a", "b"], ["b", "a"], ["a,b"], { a: "b", c: "d" }],
    ttlSeconds: [null, 60],
    sendAt: [null, "2001-01-02T03:00:00Z", "2001-01-02T04:00:00Z"],
  };
  const meanings = fc.record(
    Object.fromEntries(
      Object.entries(FIELDS).map(([name, values]) => [name, fc.constantFrom(...values)]),
    ),
  );
  const change = fc.constantFrom(
    ...Object.entries(FIELDS).flatMap(([name, values]) =>
      values.map((value) => ({ [name]: value })),
    ),
  );
  const respelt = ({ to, body, tags, ttlSeconds, sendAt }) =>
    JSON.stringify(
      {
        unknown: 1,
        sendAt: sendAt?.replace(
          /T0(\d)(.*)Z/,
          (_, hour, rest) => `T0${Number(hour) + 1}${rest}+01:00`,
        ),
        ttlSeconds: ttlSeconds ?? undefined,
        tags: Array.isArray(tags) ? (tags.length > 0 ? tags : {}) : { c: tags.c, a: tags.a },
        body,
        type: "sms",
        to: to.replace("+1", "001 "),
        from: ` ${SENDER}`,
      },
      null,
      1,
    );
  let keys = 0;
  await fc.assert(
    fc.property(meanings, change, async (first, changed) => {
      const [key, second] = [`k${keys++}`, { ...first, ...changed }];
      await acme.accept(first, { key });
      const { status } = await acme.send(respelt(second), { key });
      expect(status).toBe(JSON.stringify(first) === JSON.stringify(second) ? 202 : 409);
    }),
    { seed: SEED, numRuns: 5 * RUNS },
  );
});

test(`whatever befalls a message, the balance is the top-ups less one price for each that went or may have (seed ${SEED})`, async () => {
  const { system, twilio, acme } = await startWithAccount({ nodeCount: 1 });
  const admin = await adminOf(system);
  const steps = fc.array(
    fc.constantFrom(
      "retry",
      "cancel",
      "top up",
      "delivered",
      "undelivered",
      "sent",
      "failed",
      "resend",
    ),
    { maxLength: 5 },
  );
  const answers = fc.array(fc.constantFrom("accept", "reject", "hangUp"), {
    minLength: 6,
    maxLength: 6,
  });
  let [balance, keys] = [0, 0];

  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 3 }), answers, steps, async (segments, script, story) => {
      const [message, key] = [{ body: "a".repeat(153 * segments) }, `k${keys++}`];
      // The model: `isSure` once a provider has taken it, and `isInDoubt` while one may have.
      let [isSure, isInDoubt, first] = [false, false, null];
      const toCome = [...script];
      twilio.always((call) => {
        const answer = toCome.shift();
        first ??= call;
        isSure ||= answer === "accept";
        isInDoubt ||= answer === "hangUp";
        call[answer]();
      });
      const id = await acme.accept(message, { key });
      for (const step of ["retry", ...story]) {
        if (step === "retry") await acme.accept(message, { key });
        else if (step === "cancel") await acme.post(`/messaging/sends/${id}/cancel`);
        else if (step === "top up") {
          await acme.topUp(1001);
          balance += 1001;
        } else if (step.endsWith("delivered")) {
          await system.callBack(twilio.receipt(first, step));
          isSure = true;
        } else {
          const { resolved } = await admin.do("unknown resolve", { verdict: step, ids: [id] });
          if (step === "failed" && resolved.length > 0) isInDoubt = false;
        }
        // Long enough for an open circuit to let its probe through.
        await system.pass(MINUTE);
      }
      if (isSure || isInDoubt) balance -= segments * PRICE;
      expect(await acme.funds()).toEqual({ balance, reserved: 0 });
    }),
    { seed: SEED, numRuns: 2 * RUNS, endOnFailure: true },
  );
});
