import { describe, expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { FakeSmtp } from "../fakes/smtp.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeTelnyx } from "../fakes/telnyx.ts";
import { FakeTwilio } from "../fakes/twilio.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";
import { HOUR, MINUTE } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const BODY = "*Your* <b>table</b> is ready & waiting 😎";

describe.for([
  ["Twilio", FakeTwilio, 4500],
  ["Telnyx", FakeTelnyx, 4500],
  ["SMTP", FakeSmtp, 200],
  ["Resend", FakeResend, 200],
  ["WhatsApp", FakeWhatsApp, 4500],
  ["Telegram", FakeTelegram, 4500],
])("%s", ([, Fake, price]) => {
  const { receipt, reply } = Fake.prototype;
  const paidOnce = { balance: -price, reserved: 0 };

  async function start() {
    const { system, main, acme } = await startWithAccount({ Fake });
    const { channel, from, to } = main.sample;
    async function send(options) {
      const id = await (channel === "email"
        ? acme.acceptEmail({ from, to, text: BODY }, options)
        : acme.accept({ type: channel.toUpperCase(), from, to, body: BODY }, options));
      await system.drain();
      return id;
    }
    return { system, main, acme, send };
  }

  test("a send and its retry give one copy, as written, and one charge", async () => {
    const { main, acme, send } = await start();
    const id = await send({ key: "k" });
    expect(await send({ key: "k" })).toBe(id);

    expect(main.accepted).toMatchObject([{ text: BODY, recipients: [main.sample.to] }]);
    expect(await acme.statusOf(id)).toBe("SENT");
    expect(await acme.funds()).toEqual(paidOnce);
  });

  test("a rejection fails the message, tells the webhook and frees the money once", async () => {
    const { system, main, acme, send } = await start();
    const receiver = await subscribe(acme);
    main.next((call) => call.reject());
    const id = await send();
    await system.pass(HOUR);

    expect(main.calls).toHaveLength(1);
    expect(await acme.statusOf(id)).toBe("FAILED");
    expect(receiver.events).toMatchObject([
      { data: { id, status: "failed", error_code: expect.any(String) } },
    ]);
    expect(await acme.funds()).toEqual({ balance: 0, reserved: 0 });
  });

  test("a throttled message waits, and then goes once", async () => {
    const { system, main, acme, send } = await start();
    main.next((call) => call.throttle(120));
    const id = await send();
    expect(await acme.statusOf(id)).toBe("QUEUED");

    await system.pass(3 * MINUTE);
    expect(main.bodies).toEqual([BODY]);
    expect(await acme.funds()).toEqual(paidOnce);
  });

  test("a refused connection is tried again", async () => {
    const { system, main, acme, send } = await start();
    await main.stop();
    const id = await send();
    expect(await acme.statusOf(id)).toBe("QUEUED");

    await main.start();
    await system.pass(MINUTE);
    expect(main.bodies).toEqual([BODY]);
    expect(await acme.funds()).toEqual(paidOnce);
  });

  test("refused credentials hold the queue, loudly, and fail nothing", async () => {
    const { system, main, acme, send } = await start();
    main.always((call) => call.refuseLogin());
    const id = await send();
    await system.pass(HOUR);
    expect(await acme.statusOf(id)).toBe("QUEUED");
    expect(system.logLines.join("")).toMatch(/"level":"error".*REFUSES OUR CREDENTIALS/);

    main.always((call) => call.accept());
    await system.pass(HOUR);
    expect(main.bodies).toEqual([BODY]);
  });

  test("a provider that accepts and hangs up never delivers a second copy", async () => {
    const { system, main, acme, send } = await start();
    main.next((call) => {
      call.take();
      call.hangUp();
    });
    const id = await send();
    await system.pass(HOUR);

    // Only Resend can be asked again safely.
    const [status, calls] = Fake === FakeResend ? ["SENT", 2] : ["UNKNOWN", 1];
    expect(await acme.statusOf(id)).toBe(status);
    expect(main.calls).toHaveLength(calls);
    expect(main.bodies).toEqual([BODY]);
    expect(await acme.funds()).toEqual(paidOnce);
  });

  test.runIf(receipt)("an early receipt stands, even if the answer is then lost", async () => {
    const { system, main, acme, send } = await start();
    main.next(async (call) => {
      call.take();
      await system.callBack(main.receipt(call, "delivered"));
      call.hangUp();
    });
    const id = await send();
    await system.pass(HOUR);

    expect(await acme.statusOf(id)).toBe("DELIVERED");
    expect(main.calls).toHaveLength(1);
    expect(await acme.funds()).toEqual(paidOnce);
  });

  test.runIf(receipt)("a repeated receipt is acknowledged, and told once", async () => {
    const { system, main, acme, send } = await start();
    const receiver = await subscribe(acme);
    await send();
    const delivered = main.receipt(main.calls[0], "delivered");
    expect([await system.callBack(delivered), await system.callBack(delivered)]).toEqual([
      200, 200,
    ]);
    await system.drain();

    expect(receiver.events.map(({ data }) => data.status)).toEqual(["sent", "delivered"]);
  });

  test.runIf(receipt)("a forged or cut receipt gets a 4xx and changes nothing", async () => {
    const { system, main, acme, send } = await start();
    const id = await send();
    const real = main.receipt(main.calls[0], "undelivered");
    const forged = main.receipt(main.calls[0], "undelivered", { forged: true });

    expect(await system.callBack(forged)).toBe(403);
    expect(await system.callBack({ ...real, body: real.body.subarray(0, 40) })).toBe(403);
    expect(await acme.statusOf(id)).toBe("SENT");
  });

  test.runIf(reply)("a reply is stored and told once, and a forged one not at all", async () => {
    const { system, main, acme } = await start();
    const receiver = await subscribe(acme);
    expect(await system.reply("Forged", { forged: true })).toBe(403);
    for (const _ of [1, 2]) expect(await system.reply("See you at 8", { id: "one" })).toBe(200);
    await system.drain();

    expect(await acme.count("direction=INBOUND")).toBe(1);
    expect(receiver.events).toMatchObject([{ data: { status: "received", from: main.sample.to } }]);
    expect(receiver.posts[0].body).toContain("See you at 8");
  });
});
