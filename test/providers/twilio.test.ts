import { expect, onTestFinished, test } from "vitest";
import { twilio } from "../../src/providers/twilio/index.ts";
import { FakeTwilio } from "../fakes/twilio.ts";

const message = {
  attempt: { messageId: "msg_1", number: 1 },
  type: "sms",
  from: "+14155550100",
  to: "+15557654321",
  body: "Hello",
  mediaUrls: [],
};

async function startAdapter(changeUrl = (url) => url) {
  const fake = await new FakeTwilio().start();
  const adapter = twilio.create(
    { ...fake.settings, baseUrl: changeUrl(fake.settings.baseUrl) },
    {},
  );
  onTestFinished(() => fake.stop());
  return { fake, send: (withinMs) => adapter.send(message, performance.now() + withinMs) };
}

test("nothing is written once the deadline has passed, on a new or an open connection", async () => {
  const { fake, send } = await startAdapter();
  const kinds = [];
  for (const withinMs of [-1, 60_000, -1, 60_000]) kinds.push((await send(withinMs)).kind);

  expect(kinds).toEqual(["unavailable", "accepted", "unavailable", "accepted"]);
  expect(fake.calls).toHaveLength(2);
});

test("a failed TLS handshake certainly sent nothing", async () => {
  const { fake, send } = await startAdapter((url) => url.replace("http:", "https:"));
  expect(await send(60_000)).toMatchObject({ kind: "unavailable" });
  expect(fake.calls).toEqual([]);
});

test("Twilio's published signature example is verified", () => {
  const callbackUrl = "https://example.com/myapp.php";
  const adapter = twilio.create({ accountSid: "AC1", authToken: "12345" }, { callbackUrl });
  const read = (digits) =>
    adapter.readCallback({
      search: "?foo=1&bar=2",
      headers: { "x-twilio-signature": "L/OH5YylLD5NRKLltdqwSvS0BnU=" },
      body: Buffer.from(
        `To=%2B18005551212&From=%2B14158675310&Digits=${digits}&Caller=%2B14158675310&CallSid=CA1234567890ABCDE`,
      ),
    });

  // The example is a voice callback, so it passes the signature and is then no receipt.
  expect([read("1234").kind, read("1235").kind]).toEqual(["malformed", "forged"]);
});
