// A provider's own signature on a body of any shape: its format may change without notice.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeTelnyx } from "../fakes/telnyx.ts";
import { FakeTwilio } from "../fakes/twilio.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";
import { mutated, RUNS, SEED } from "../support/hostile.ts";
import { PUBLIC_URL, startWithAccount } from "../support/system.ts";

const callbackUrl = `${PUBLIC_URL}/callbacks/main`;
const asJson = {
  read: ({ body }) => JSON.parse(body),
  sign: (fake, value, url) => fake.signed(JSON.stringify(value), url),
};

test.for([
  ["Telnyx", FakeTelnyx, asJson],
  ["Resend", FakeResend, { ...asJson, sign: (fake, value) => asJson.sign(fake, value) }],
  ["WhatsApp", FakeWhatsApp, { ...asJson, sign: (fake, value) => asJson.sign(fake, value) }],
  ["Telegram", FakeTelegram, { ...asJson, sign: (fake, value) => fake.update(value) }],
  [
    "Twilio",
    FakeTwilio,
    {
      read: ({ body }) => Object.fromEntries(new URLSearchParams(String(body))),
      sign(fake, value, url) {
        const fields = Object.fromEntries(
          Object.entries(Object(value)).map(([name, part]) => [
            name,
            typeof part === "string" ? part : JSON.stringify(part),
          ]),
        );
        return fake.reply({ id: "1", from: "", to: "", text: "", fields }, { callbackUrl: url });
      },
    },
  ],
])(
  `%s: no receipt or reply gives a 5xx, or a second copy (seed ${SEED})`,
  async ([, Fake, { read, sign }]) => {
    const { system, main, acme } = await startWithAccount({ Fake, nodeCount: 1 });
    const { channel, from, to } = main.sample;
    await (channel === "email"
      ? acme.acceptEmail({ from, to })
      : acme.accept({ type: channel, from, to }));
    await system.drain();

    const statuses = new Set();
    const samples = [
      (n) => main.reply({ id: `id${n}`, from: to, to: from, text: "Thanks" }, { callbackUrl }),
      () => main.receipt?.(main.calls[0], "undelivered"),
    ];
    for (const sampleOf of samples.filter((sampleOf) => sampleOf(0))) {
      for (let n = 0; n < 4 * RUNS; n++) {
        const sample = sampleOf(n);
        const [value] = await fc.sample(fc.noBias(mutated(read(sample))), {
          seed: SEED * 1000 + n,
          numRuns: 1,
        });
        const status = await system.callBack(sign(main, value, callbackUrl + sample.search));
        statuses.add(status);
        if (status >= 500) expect.fail(`${JSON.stringify(value)}\n${system.logLines.at(-1)}`);
      }
    }
    await system.drain();
    expect([
      statuses.has(200),
      main.calls.length,
      (await acme.get("/messaging/messages?limit=100")).status,
    ]).toEqual([true, 1, 200]);
  },
);
