import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { times } from "../support/helpers.ts";
import { InboxClient, PUSH } from "../support/inbox.ts";
import { startWithAccount } from "../support/system.ts";

const SANDBOX = { from: "+15551234567" };
const outcomeOf = (sending) =>
  sending.then(
    ({ status, body, replayed }) =>
      [status, body.code ?? body.error_code, replayed && "again"].filter(Boolean).join(" "),
    () => "cut",
  );

test.for([
  ["+15005550101", "answer-lost", "cut", "202 again", "DELIVERED"],
  ["+15005550102", "in-progress", "409 idempotency_in_progress", "202 again", "DELIVERED"],
  ["+15005550103", "outcome-unknown", "503 send_outcome_unknown", "202 again", "DELIVERED"],
  [
    "+15005550104",
    "interrupted",
    "409 send_outcome_unknown",
    "409 send_outcome_unknown",
    "UNKNOWN",
  ],
  [
    "+15005550105",
    "insufficient-balance",
    "402 insufficient_balance",
    "402 insufficient_balance again",
  ],
  ["+15005550106", "rate-limited", "429 rate_limited", "429 rate_limited again"],
  ["+15005550107", "undelivered", "202", "202 again", "FAILED"],
  ["+15005550108", "provider-unknown", "202", "202 again", "UNKNOWN"],
])(
  "%s and %s@ rehearse their outcome in the sandbox, and only there",
  async ([to, name, first, retry, status]) => {
    const { system, acme, twilio } = await startWithAccount();
    for (const send of [
      () => acme.send({ ...SANDBOX, to }, { key: "text" }),
      () =>
        acme.email(
          { from: "sandbox@sendonce.invalid", to: `${name}@sendonce.invalid` },
          { key: "mail" },
        ),
    ]) {
      expect([await outcomeOf(send()), await outcomeOf(send())]).toEqual([first, retry]);
    }
    await system.drain();
    const { messages } = (await acme.get("/messaging/messages")).body;
    expect(messages.map((message) => message.status)).toEqual(status ? [status, status] : []);
    expect(await acme.funds()).toEqual({ balance: 0, reserved: 0 });

    await acme.accept({ to }, { key: "real" });
    await system.drain();
    expect(twilio.accepted).toHaveLength(1);
  },
);

test.for([
  ["answer-lost", "cut"],
  ["in-progress", "409 idempotency.request_in_progress"],
  ["outcome-unknown", "503 common.send_outcome_unknown"],
  ["insufficient-balance", "201"],
])("a sandbox push to %s@ gets %s, and its retry replays", async ([name, first]) => {
  const { system, acme } = await startWithAccount();
  await acme.addSender("sandbox@sendonce.invalid", ["sandbox"], "email");
  const api = new InboxClient(acme.credential.secretAccessKey, system.nodes);
  const push = () =>
    api.post("/messages", { ...PUSH, recipient_email: `${name}@sendonce.invalid` }, { key: "k" });
  expect([await outcomeOf(push()), await outcomeOf(push()), await api.count()]).toEqual([
    first,
    "201 again",
    1,
  ]);
});

test("rehearsed unknowns hold up no other sandbox send, and raise no alert", async () => {
  const { system, acme } = await startWithAccount();
  await Promise.all(times(20, () => acme.accept({ ...SANDBOX, to: "+15005550108" })));
  await system.drain();
  const id = await acme.accept(SANDBOX);
  await system.drain();
  expect([await acme.count("status=unknown"), await acme.statusOf(id)]).toEqual([20, "DELIVERED"]);
  const metrics = await (await (await adminOf(system)).fetch("/metrics")).text();
  expect(metrics).toContain("sendonce_unknown_messages 0");
});
