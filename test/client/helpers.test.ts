import { expect, onTestFinished, test, vi } from "vitest";
import {
  keyFor,
  verifyInboxWebhook,
  verifySendWebhook,
  WebhookSignatureError,
} from "../../client/src/index.ts";

test("a derived key follows the event and the person, not the spelling", () => {
  const keys = (...recipients) =>
    new Set(recipients.map((recipient) => keyFor("order-1", recipient))).size;
  expect(keys("+15557654321", "+1 (555) 765-4321", "\u202a0015557654321\u202c")).toBe(1);
  expect(keys("+447911123456", "+44 (0) 7911 123456", "tel:+44\u22127911123456")).toBe(1);
  expect(keys("ada@example.org", " Ada@Example.org")).toBe(1);
  expect(keys("+15557654321", "+15557654322", "user-1", "User-1", "-100", "100")).toBe(6);
  expect(keyFor("a:b", "c")).not.toBe(keyFor("a", "b:c"));
  expect(() => keyFor("order-1", undefined)).toThrow("recipient");
});

test("a derived key never changes between releases", () => {
  expect(keyFor("order-1042-shipped", "+15557654321")).toBe(
    "OqtXAdJbRxkJgi4bkeTxLQAX7I7bVEbHPI5RvplqQsM",
  );
});

test("a webhook verifies only with its own header, body, secret and time", () => {
  // The check value that the inbox API's description publishes.
  const signature =
    "t=1798761600,v1=6a89013b42c6e7dc82a9da6c8e455f389e23157c5fa8678bd4fcf88f330cd565";
  const body = '{"id":"d1","type":"ping","occurred_at":"2027-01-01T00:00:00Z","data":{}}';
  const request = {
    body,
    secret: "whsec_example",
    headers: { "X-BeaconBox-Signature": signature },
  };
  vi.setSystemTime((1798761600 + 300) * 1000);
  onTestFinished(() => vi.useRealTimers());

  expect(verifyInboxWebhook(request).id).toBe("d1");
  const asBytes = {
    ...request,
    body: Buffer.from(body),
    headers: new Headers({ "Blocx-Signature": signature }),
  };
  expect(verifySendWebhook(asBytes).id).toBe("d1");
  for (const change of [
    { body: `${body} ` },
    { secret: "example" },
    { headers: asBytes.headers },
    { toleranceSeconds: 299 },
  ])
    expect(() => verifyInboxWebhook({ ...request, ...change })).toThrow(WebhookSignatureError);
  expect(() => verifyInboxWebhook({ ...request, body: JSON.parse(body) })).toThrow("raw");
  expect(() => verifyInboxWebhook({ ...request, secret: "" })).toThrow("secret is required");
});
