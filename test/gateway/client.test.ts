import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  InboxClient,
  SendClient,
  verifyInboxWebhook,
  verifySendWebhook,
} from "../../client/src/index.ts";
import { EMAIL, RECIPIENT, TEXT } from "../support/client.ts";
import { inParallel, paidFor, tally, times } from "../support/helpers.ts";
import { startHttpProxy } from "../support/http-proxy.ts";
import { ADA, BY_SMS, DELAY, PHONE, PUSH, startInbox } from "../support/inbox.ts";
import { startReceiver } from "../support/receiver.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const SEED = 6;
const all = Array.fromAsync;

const CALLS = onPostgres ? 2500 : 10_000;

test(`${CALLS} calls through a proxy that drops, delays and repeats give as many texts and charges (seed ${SEED})`, async () => {
  const { system, twilio, acme } = await startWithAccount();
  const held = [];
  /** Waits until 50 more have been held, so that what is late is overtaken by its own retry. */
  const delay = () => new Promise((resolve) => held.push(resolve) > 50 && held.shift()());
  const late = [];
  const FAULTS = {
    "drop the request": ({ cut }) => cut(),
    "drop the answer": ({ forward, cut }) => forward().then(cut),
    "give a 504 for the answer": ({ forward, answer }) =>
      forward().then(() => answer({ statusCode: 504 })),
    "repeat the request": async ({ forward, answer }) =>
      answer((await Promise.all([forward(), forward()]))[1]),
    "delay the request past its caller's patience": ({ forward, cut }) =>
      late.push(delay().then(forward)) && cut(),
    "delay the answer": async ({ forward, answer }) => setTimeout(answer, 20, await forward()),
  };
  const schedule = (await fc.sample(fc.noBias(fc.nat(19)), { seed: SEED, numRuns: 20_000 })).map(
    (n) => Object.keys(FAULTS)[n],
  );
  let requests = 0;
  const url = await startHttpProxy(system.nodes, async (exchange) => {
    const fault = FAULTS[schedule[requests++]];
    return fault ? fault(exchange) : exchange.answer(await exchange.forward());
  });

  const client = new SendClient({ url, ...acme.credential, retries: 30, sleep: async () => {} });
  const receipts = await inParallel(CALLS, (n) => client.send({ ...TEXT, body: `Text ${n}` }));
  for (const release of held) release();
  await Promise.all(late);
  await system.drain();

  expect(Math.min(...Object.values(tally(schedule.slice(0, requests))))).toBeGreaterThan(
    CALLS / 25,
  );
  expect(new Set(receipts.map(({ messageId }) => messageId)).size).toBe(CALLS);
  expect([twilio.calls.length, new Set(twilio.bodies).size]).toEqual([CALLS, CALLS]);
  expect(await acme.funds()).toEqual(paidFor(CALLS));
});

test("lists go on past a page, and repeat nothing while more arrives", async () => {
  const { system, acme } = await startInbox();
  const options = { url: system.nodes[0].url, ...acme.credential };
  const [send, inbox] = [new SendClient(options), new InboxClient(options)];
  const { results } = await send.sendBatch({ messages: times(200, () => TEXT) });
  const listed = [];
  for await (const { messageId } of send.listMessages({ to: RECIPIENT, tag: undefined })) {
    if (listed.push(messageId) === 50) await send.send(TEXT);
  }
  expect(listed).toEqual(results.map(({ receipt }) => receipt.messageId).reverse());

  await inbox.pushBatch({ items: times(100, () => PUSH) });
  await inbox.push(PUSH);
  expect(await all(inbox.listUpdates({ recipient_email: ADA }))).toHaveLength(101);
  await inParallel(101, (n) => send.createProfile({ name: `Profile ${n}` }));
  expect(await all(send.listProfiles())).toHaveLength(101);
});

test("every route of both APIs is a method that reaches it", async () => {
  const { system, acme } = await startInbox();
  const { url } = system.nodes[0];
  const called = new Set();
  const watched = (client) =>
    new Proxy(client, { get: (_, name) => called.add(name) && client[name].bind(client) });
  const send = watched(new SendClient({ url, ...acme.credential }));
  const inbox = watched(new InboxClient({ url, ...acme.credential }));
  const [hook, inboxHook] = [await startReceiver(), await startReceiver()];

  const webhook = await send.createWebhook({ url: hook.url, events: ["message.sent"] });
  const { messageId, idempotencyKey } = await send.send(TEXT);
  await system.drain();
  expect(verifySendWebhook({ ...hook.posts[0], secret: webhook.secret }).data.id).toBe(messageId);
  expect(await send.findMessage(idempotencyKey)).toEqual(await send.getMessage(messageId));
  const [{ eventId }] = await all(send.listDeliveries(webhook.id));
  expect([
    await send.replayWebhook(webhook.id),
    await send.replayDelivery(webhook.id, eventId),
  ]).toEqual([{ replayed: 0 }, { replayed: 1 }]);
  await send.deleteWebhook(webhook.id);
  expect(await all(send.listWebhooks())).toEqual([]);

  await send.sendEmail(EMAIL);
  await send.previewBatch({ messages: [TEXT] });
  const { results } = await send.sendBatch({
    messages: [{ ...TEXT, sendAt: new Date(Date.now() + 1e9).toISOString() }],
  });
  await send.cancelMessage(results[0].receipt.messageId);
  expect(await all(send.listMessages({ status: "CANCELLED" }))).toHaveLength(1);

  const { verificationId } = await send.startVerification({ channel: "SMS", to: RECIPIENT });
  await send.checkCode(verificationId, { code: "000000" });
  expect((await send.getVerification(verificationId)).checksLeft).toBe(4);
  const template = await send.createTemplate({ channel: "SMS", name: "A", body: "{{code}}" });
  await send.updateTemplate(template.id, { name: "B" });
  expect((await send.getTemplate(template.id)).name).toBe("B");
  await send.deleteTemplate(template.id);
  expect(await all(send.listTemplates())).toEqual([]);

  const [[number], profile] = [
    await all(send.listNumbers()),
    await send.createProfile({ name: "A" }),
  ];
  await send.updateProfile(profile.id, { name: "B" });
  expect((await send.getProfile(profile.id)).name).toBe("B");
  expect(await send.updateNumber(number.id, { messagingProfileId: null })).toEqual(
    await send.getNumber(number.id),
  );
  await send.deleteProfile(profile.id);
  expect(await all(send.listProfiles())).toEqual([]);

  const endpoint = await inbox.createEndpoint({ url: inboxHook.url });
  await inbox.testEndpoint(endpoint.id);
  expect(verifyInboxWebhook({ ...inboxHook.posts[0], secret: endpoint.secret }).type).toBe("ping");
  await inbox.deleteEndpoint(endpoint.id);
  expect(await all(inbox.listEndpoints())).toEqual([]);
  await inbox.revokeApiKey((await inbox.createApiKey()).id);
  expect(await all(inbox.listApiKeys())).toHaveLength(1);

  const { id } = await inbox.push(PUSH);
  await inbox.setPhone(ADA, { phone: PHONE });
  expect((await inbox.resendSms(id)).queued).toBe(true);
  expect((await inbox.resendWhatsApp(id)).skipped_reason).toBe("not_opted_in");
  await inbox.pushBatch({ items: [{ ...PUSH, ...BY_SMS }] });
  await inbox.retract(id);
  await system.pass(DELAY);
  expect((await inbox.getUpdate(id)).status).toBe("retracted");
  expect((await inbox.getCredits()).low_balance).toBeTypeOf("boolean");
  await inbox.removePhone(ADA);
  expect((await inbox.getSmsConsent(ADA)).phone).toBeNull();
  await inbox.eraseWhatsApp(ADA);
  await inbox.eraseRecipient(ADA);
  expect(await all(inbox.listUpdates())).toEqual([]);

  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const ids = Object.values(paths)
    .flatMap(Object.values)
    .map(({ operationId }) => operationId);
  expect(called).toEqual(new Set(ids.filter((id) => !id.startsWith("admin"))));
});
