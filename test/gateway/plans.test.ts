import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { adminOf } from "../support/admin.ts";
import { Client, EMAIL, RECIPIENT } from "../support/client.ts";
import { DAY, HOUR, tally, times } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const DOLLAR = 1_000_000;
const TOLL_FREE = "+18885550100";
const account = "acme";

async function start(options) {
  const { system, acme, twilio } = await startWithAccount({
    others: { mail: FakeResend },
    ...options,
  });
  const admin = await adminOf(system);
  const statements = async () => (await admin.do("account statement", { account })).statements;
  async function endPeriod() {
    system.advance(
      Date.parse((await statements()).at(-1).endsAt) - (await system.db.nowMs()) + HOUR,
    );
    await system.restart();
    await system.drain();
  }
  return { system, acme, twilio, admin, statements, endPeriod };
}

const linesOf = ({ lines }) => Object.fromEntries(lines.map(({ line, micros }) => [line, micros]));

// In each period: ten texts, a two-segment text from a toll-free number, five emails, and two login
// codes of which one is entered. The figures are worked out by hand from the rate card.
const RATE_CARD = { sms: -(10 * 4500 + 2 * 5500), email: -5 * 200, verify: -35_000 };
const STARTER = { sms: -12 * 6500, email: -5 * 1000, verify: -35_000 };
const NEGOTIATED = { sms: -(10 * 3000 + 2 * 5500), email: -5 * 100, verify: -35_000 };

test.each([
  ["self-hosted", {}, [{ ...RATE_CARD, topup: 400 * DOLLAR }, RATE_CARD, RATE_CARD], 399_724_000],
  [
    "starter",
    {},
    [
      { ...STARTER, welcome: 25 * DOLLAR, topup: 400 * DOLLAR },
      { ...STARTER, minimum: -48_882_000 },
      { ...STARTER, minimum: -48_882_000 },
    ],
    326_882_000,
  ],
  [
    "scale",
    {},
    [
      { ...RATE_CARD, topup: 4000 * DOLLAR },
      { ...RATE_CARD, minimum: -999_908_000 },
      { ...RATE_CARD, minimum: -999_908_000 },
    ],
    1_999_908_000,
  ],
  [
    "volume",
    { smsMicros: 3000, emailMicros: 100, minimumMicros: 70_000 },
    [{ ...NEGOTIATED, topup: 400 * DOLLAR }, NEGOTIATED, NEGOTIATED],
    399_770_500,
  ],
])(
  "three billing periods on %s come to the rate card's figures",
  async (plan, limits, expected, closing) => {
    const { system, acme, twilio, admin, statements, endPeriod } = await start({
      plan,
      limits,
      micros: expected[0].topup,
    });
    await acme.addSender(TOLL_FREE);
    await acme.addSender(EMAIL.from, ["mail"], "email");
    for (const period of [1, 2, 3]) {
      if (period === 2) await admin.do("account set", { account, paid: true });
      await Promise.all([...times(10, () => acme.accept()), ...times(5, () => acme.acceptEmail())]);
      await acme.accept({ from: TOLL_FREE, body: "x".repeat(161) });
      await acme.post("/twofa/verifications", { channel: "SMS", to: "+15557650000" });
      await system.drain();
      const { body } = await acme.post("/twofa/verifications", { channel: "SMS", to: RECIPIENT });
      await system.drain();
      await acme.post(`/twofa/verifications/${body.verificationId}/check`, {
        code: /\d{6}/.exec(twilio.bodies.at(-1))[0],
      });
      await endPeriod();
    }
    expect(await acme.funds()).toEqual({ balance: closing, reserved: 0 });
    const all = await statements();
    expect(all.map(linesOf)).toEqual([...expected, {}]);
    expect(all.map(({ closed }) => closed)).toEqual([true, true, true, false]);
    expect(all[2].closingMicros).toBe(closing);
    const days = all.map(
      ({ startsAt, endsAt }) => (Date.parse(endsAt) - Date.parse(startsAt)) / DAY,
    );
    expect(plan === "scale" ? [30] : [28, 29, 30, 31]).toContain(days[0]);
  },
);

test("periods that pass while nothing runs are each charged once, and a late charge falls in its own", async () => {
  const { system, acme, admin, statements } = await start({ plan: "scale", micros: 5000 * DOLLAR });
  await system.stop();
  system.advance(100 * DAY);
  await system.start();
  await Promise.all([acme.accept(), admin.do("account statement", { account }), system.drain()]);
  await system.drain();
  const minimum = { minimum: -1000 * DOLLAR };
  expect((await statements()).map(linesOf)).toEqual([
    { topup: 5000 * DOLLAR },
    minimum,
    minimum,
    { sms: -4500 },
  ]);
});

test("a price change spares what was accepted, and passthrough is added on texts", async () => {
  const { system, acme, admin } = await start();
  await acme.set({ paused: true });
  const before = await acme.accept();
  await admin.do("plan set", {
    name: "self-hosted",
    terms: { smsMicros: 5000, smsPassthroughMicros: 300, mmsMicros: null },
  });
  const after = await acme.accept({ body: "x".repeat(161) });
  await acme.set({ paused: false });
  await system.drain();
  expect([
    (await acme.message(before)).chargedMicros,
    (await acme.message(after)).chargedMicros,
  ]).toEqual([4500, 10_600]);
  const mms = await acme.send({ type: "MMS", mediaUrls: ["https://example.com/a.png"] });
  expect([mms.status, mms.body.code]).toEqual([403, "plan_restricted"]);

  await admin.do("plan set", {
    name: "teams",
    from: "self-hosted",
    terms: { smsPassthroughMicros: 0 },
  });
  await admin.do("account set", { account, plan: "teams" });
  expect((await acme.message(await acme.accept())).priceMicros).toBe(5000);
  for (const [input, words] of [
    [{ name: "teams", terms: { sms: 1 } }, "not a term"],
    [{ name: "teams", terms: { smsMicros: 0.5 } }, "whole number"],
    [{ name: "taems", terms: { burst: 1 } }, "No plan"],
    [{ name: "teams", from: "scale" }, "already exists"],
  ]) {
    expect(await admin.call("plan set", input)).toMatchObject({
      status: 400,
      text: expect.stringContaining(words),
    });
  }
});

test("starter has one credential, one domain and no restricted content; scale has a term and an RCS fee", async () => {
  const { system, acme, admin, statements } = await start({ plan: "starter" });
  const refusal = async (action, input) =>
    (await admin.call(action, { account, ...input })).body.message;
  const mail = (address) => ({ address, channel: "email", providers: ["mail"] });
  for (const address of ["a@example.com", "b@example.com"])
    await admin.do("sender add", { account, ...mail(address) });
  expect(await refusal("sender add", mail("a@example.org"))).toContain("no further sending domain");
  expect(await refusal("credential create")).toContain("1 credential");
  expect(await refusal("account set", { restrictedContent: true })).toContain("restricted content");
  await acme.addSender("agent", ["main"], "rcs");

  await admin.do("account set", { account, plan: "scale", restrictedContent: true });
  await acme.addSender("second_agent", ["main"], "rcs");
  expect((await statements()).map((one) => [one.plan, linesOf(one)])).toEqual([
    ["starter", { welcome: 25 * DOLLAR }],
    ["scale", { rcs_setup: -1000 * DOLLAR }],
  ]);
  expect(await refusal("account set", { plan: "volume" })).toContain("runs until");
  expect(await refusal("account set", { plan: "starter", endTerm: true })).toContain(
    "restricted content",
  );
  system.advance(366 * DAY);
  expect(await admin.do("account set", { account, plan: "volume" })).toMatchObject({
    plan: "volume",
    termEndsAt: null,
  });
});

test("email and login codes have quotas", async () => {
  const { acme } = await start({ limits: { emailRecipients: 2, verifications: 0 } });
  await acme.addSender(EMAIL.from, ["mail"], "email");
  await acme.acceptEmail({ cc: "bo@example.org" });
  const refusals = [
    await acme.email(),
    await acme.post("/twofa/verifications", { channel: "SMS", to: RECIPIENT }),
  ];
  expect(refusals.map(({ status, body }) => [status, body.quota])).toEqual([
    [429, "email_recipients"],
    [429, "verifications"],
  ]);
});

test("top-ups and fees post once for a key, a low balance is told, and the CSV adds up", async () => {
  const { system, acme, admin } = await start({ plan: "starter", name: "=acme" });
  const hook = await subscribe(acme, ["balance.low"]);
  const posting = { account: "=acme", amountMicros: 21_000_001, key: "ref-1" };
  const answers = await Promise.all(
    times(6, () => admin.do("account fee", { ...posting, kind: "brand" })),
  );
  expect(tally(answers.map(({ replayed }) => replayed))).toEqual({ false: 1, true: 5 });
  expect((await admin.call("account fee", { ...posting, kind: "number" })).status).toBe(400);
  await Promise.all(times(6, () => admin.do("account topup", { ...posting, amountMicros: 1 })));
  await acme.accept();
  await system.drain();
  expect(hook.events.map(({ data }) => data)).toEqual([
    { balance_micros: 3_999_999, threshold_micros: 5 * DOLLAR },
  ]);

  const csv = await (
    await admin.fetch("/admin/account/statement?account=%3Dacme&format=csv")
  ).text();
  const rows = csv
    .trim()
    .split("\n")
    .map((row) => row.split(","));
  expect(rows[1][0]).toBe("'=acme");
  expect(rows.map((row) => row.slice(4).join())).toEqual([
    "line,quantity,micros,dollars",
    "opening_balance,,0,0",
    "brand_fee,1,-21000001,-21.000001",
    "sms,1,-6500,-0.0065",
    "topup,1,1,0.000001",
    "welcome,1,25000000,25",
    "closing_balance,,3993500,3.9935",
  ]);
});

test("sign-up is off until the operator turns it on, and then gives Starter accounts up to a daily limit", async () => {
  const { system, acme } = await start();
  const signUp = (name) => acme.post("/signup", { name });
  expect((await signUp("first")).status).toBe(404);
  system.config.signup = { perDay: 3 };
  await system.restart();
  const { status, body } = await signUp("first");
  expect([status, body.plan, body.balanceMicros]).toEqual([201, "starter", 25 * DOLLAR]);
  const client = new Client(body, system.nodes);
  expect([
    (await client.send()).status,
    (await client.send({ from: "+15551234567" })).status,
  ]).toEqual([422, 202]);
  expect([(await signUp("first")).status, (await signUp(body.id)).status]).toEqual([409, 400]);
  expect(
    tally((await Promise.all(times(6, (n) => signUp(`n${n}`)))).map((answer) => answer.status)),
  ).toEqual({ 201: 2, 429: 4 });
});

test("a move leaves negotiated terms behind, and free days come only once", async () => {
  const { system, admin, statements } = await start({
    plan: "scale",
    limits: { minimumMicros: 5000 * DOLLAR },
  });
  await admin.do("plan set", { name: "repriced", from: "scale", terms: { smsMicros: 4000 } });
  system.advance(40 * DAY);
  await admin.do("account set", { account, plan: "repriced", endTerm: true });
  await system.pass(25 * DAY);
  expect((await statements()).map(linesOf)).toEqual([{}, { minimum: -1000 * DOLLAR }, {}]);
});
