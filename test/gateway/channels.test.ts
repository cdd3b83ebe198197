import { expect, test } from "vitest";
import { SANDBOX_ADDRESSES } from "../../src/accounts/senders.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeWhatsApp, VERIFY_TOKEN } from "../fakes/whatsapp.ts";
import { RECIPIENT } from "../support/client.ts";
import { paidFor } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

test("any account can try every channel in the sandbox, free", async () => {
  const { system, acme } = await startWithAccount();
  const { rcs, whatsapp, telegram, email } = SANDBOX_ADDRESSES;
  await acme.accept({ type: "RCS", from: rcs });
  await acme.accept({ type: "WHATSAPP", from: whatsapp });
  await acme.accept({ type: "TELEGRAM", from: telegram, to: "7000000001" });
  await acme.acceptEmail({ from: email });
  await system.drain();

  const { messages } = (await acme.get("/messaging/messages")).body;
  expect(messages).toMatchObject(Array(4).fill({ status: "DELIVERED", sandbox: true }));
  expect(await acme.funds()).toEqual(paidFor(0));
});

test("RCS goes out from an agent, at its own price, and an SMS sender cannot send it", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await acme.addSender("acme_agent", ["main"], "rcs");
  expect((await acme.send({ type: "RCS" })).body.code).toBe("sender_not_provisioned");
  await acme.accept({ type: "RCS", from: "acme_agent" });
  await system.drain();

  expect(twilio.accepted[0].form.get("From")).toBe("rcs:acme_agent");
  expect(await acme.funds()).toEqual({ balance: -13_500, reserved: 0 });
});

test("the same text on another channel under one key is a conflict", async () => {
  const { acme } = await startWithAccount();
  await acme.accept({}, { key: "k" });
  expect((await acme.send({ type: "WHATSAPP" }, { key: "k" })).status).toBe(409);
});

test("a WhatsApp template goes with its parameters, and the key binds them", async () => {
  const { system, main, acme } = await startWithAccount({ Fake: FakeWhatsApp });
  const send = (...parameters) => {
    const template = { name: "shipped", language: "en_US", parameters };
    return acme.send({ type: "WHATSAPP", body: null, template }, { key: "k" });
  };
  expect([(await send("1042")).status, (await send("1043")).status]).toEqual([202, 409]);
  await system.drain();

  const template = { name: "shipped", components: [{ parameters: [{ text: "1042" }] }] };
  expect(main.accepted).toMatchObject([{ recipients: [RECIPIENT], message: { template } }]);
});

test("Meta's handshake is echoed only for the right token", async () => {
  const { system } = await startWithAccount({ Fake: FakeWhatsApp });
  const url = `${system.nodes[0].url}/callbacks/main?hub.mode=subscribe&hub.challenge=42`;
  expect(await (await fetch(`${url}&hub.verify_token=${VERIFY_TOKEN}`)).text()).toBe("42");
  expect((await fetch(`${url}&hub.verify_token=guess`)).status).toBe(403);
});

test("a wait for one recipient is obeyed even when the backup is paused", async () => {
  const options = { Fake: FakeTelegram, others: { bot: FakeTelegram }, providers: ["main", "bot"] };
  const { system, main, acme } = await startWithAccount(options);
  await system.command("provider", "pause", "bot");
  main.next((call) => call.throttle(60));
  await acme.accept({ type: "TELEGRAM", from: main.sample.from, to: main.sample.to });
  await system.drain();
  await system.pass(30_000);
  expect(main.calls).toHaveLength(1);
  await system.pass(31_000);
  expect(main.accepted).toHaveLength(1);
});
