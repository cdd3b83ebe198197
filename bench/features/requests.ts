// What callers, providers and recipients ask of the server.
import { randomUUID } from "node:crypto";
import { request } from "undici";
import { statusCallbackUrl } from "../../src/providers/twilio/callbacks.ts";
import { FakeTwilio } from "../../test/fakes/twilio.ts";
import { SENDER } from "../../test/support/client.ts";
import { times } from "../../test/support/helpers.ts";
import { numberOf, REGULAR, SAMPLES, strangerOf } from "./fill.ts";
import { each, perSecond } from "./kinds.ts";

const PAGE = 50;
const CALLBACKS = 2000;
const CODES = 7;
const twilio = new FakeTwilio();
const iso = (ms) => new Date(ms).toISOString();

/** `isRight` is given the answer. */
const reading = (pathOf, isRight = Boolean) =>
  each(async (scene) => isRight(await scene.get(pathOf(scene))));

const history = (filterOf, isRight = (rows) => rows > 0) =>
  reading(
    (scene) => `/messaging/messages?${new URLSearchParams(filterOf(scene))}`,
    ({ messages }) => isRight(messages.length),
  );

const updates = (filterOf) =>
  reading(
    (scene) => `/api/v1/messages?${new URLSearchParams(filterOf(scene))}`,
    ({ items }) => items.length > 0,
  );

/** Any of the sampled texts. It stays among them, as reading it changes nothing. */
const anyText = ({ texts }) => texts[Math.floor(Math.random() * texts.length)];

const callingBack = (callbackOf) => (scene) =>
  perSecond(
    times(CALLBACKS, (n) => {
      const callbackUrl = `${scene.url}/callbacks/main`;
      const { search, ...signed } = callbackOf(scene, callbackUrl, n);
      return async () => {
        const answer = await request(callbackUrl + search, { method: "POST", ...signed });
        await answer.body.dump();
        return answer.statusCode === 200;
      };
    }),
  );

export const REQUESTS = {
  "Look-up by id": reading((scene) => `/messaging/sends/${anyText(scene).id}`),
  "Look-up by key": reading(
    (scene) => `/messaging/sends?idempotencyKey=stored-${/\d+/.exec(anyText(scene).body)}`,
  ),
  "History: first page and total": history(() => ({})),
  "History: a page halfway back, by number": history(({ size }) => ({ page: size / PAGE / 2 })),
  "History: a page anywhere, by cursor": history((scene) => ({ before: anyText(scene).id })),
  "History: by recipient": history((scene) => ({ to: anyText(scene).recipient })),
  "History: by a rare tag": history(() => ({ tag: "rare" })),
  "History: by a common tag": history(() => ({ tag: "common" })),
  "History: by a common status": history(() => ({ status: "sent" })),
  "History: queued, of which there are none": history(
    () => ({ status: "queued" }),
    (rows) => rows === 0,
  ),
  "History: failed, of which there are none": history(
    () => ({ status: "failed" }),
    (rows) => rows === 0,
  ),
  "History: the last 100 ms of texts": history(({ texts }) => ({
    since: iso(Math.max(...texts.map((text) => text.created_at_ms)) - 100),
  })),
  "Webhook deliveries: first page and total": reading(
    ({ webhook }) => `/webhooks/${webhook}/deliveries`,
    ({ deliveries }) => deliveries.length > 0,
  ),
  "Updates: first page": updates(() => ({})),
  "Updates: of the regular": updates(() => ({ recipient_email: REGULAR })),
  "Updates: one": reading(({ updates }) => `/api/v1/messages/${updates.pop().id}`),
  "Updates: consent": reading(({ updates }) => `/api/v1/recipients/${updates.pop().email}/sms`),
  "Updates: retract": each(
    async ({ post, updates }) =>
      (await post(`/api/v1/messages/${updates.pop().id}/retract`)).retracted,
  ),
  "Updates: resend by SMS": each(
    async ({ post, updates }) => (await post(`/api/v1/messages/${updates.pop().id}/sms`)).queued,
  ),
  "Inbox page": reading(({ updates }) => updates.pop().link),
  "Inbox page of the regular": reading(({ regularsLink }) => regularsLink),
  "Inbox page: marking as read": each(async ({ post, updates }) => {
    const { id, link } = updates.pop();
    return (await post(`${link}/opened?update=${id}&revision=1`)) === "";
  }),
  async "Login code: check"(scene) {
    for (const to of times(CODES, (n) => numberOf(scene.size * 100 + n)))
      await scene.post("/twofa/verifications", { channel: "SMS", to });
    const codes = await scene.database.sql("select id, code from verifications where checks = 0");
    const check = async ({ id, code }) =>
      (await scene.post(`/twofa/verifications/${id}/check`, { code })).valid;
    return each(() => check(codes.pop()), CODES)(scene);
  },
  // Twilio tells of each step of a text, so each sampled one gets several.
  "Callbacks: receipts": callingBack(({ texts }, callbackUrl, n) => {
    const { id, recipient } = texts[n % texts.length];
    const url = statusCallbackUrl(callbackUrl, { messageId: id, number: 1 });
    const status = ["queued", "sending", "sent", "delivered"][Math.floor(n / SAMPLES)];
    return twilio.receipt({ sid: "SM1", form: new Map([["To", recipient]]) }, status, { url });
  }),
  "Callbacks: replies": callingBack(({ size }, callbackUrl, n) =>
    twilio.reply(
      { id: randomUUID(), from: strangerOf(size + n), to: SENDER, text: "Thanks" },
      { callbackUrl },
    ),
  ),
  "Admin API: callers' mistakes": reading(() => "/admin/mistakes"),
};
