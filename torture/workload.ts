// What the clients do, and their record of what they were told. An intent is one message that a
// client means to have sent, to a recipient who gets no other.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { jsonPost } from "./caller.ts";
import { PUBLIC_URL, twilioCallback } from "./providers.ts";

/** In 10,000 operations. */
export const MIX = {
  send: 6790,
  batch: 800,
  push: 800,
  pushBatch: 100,
  cancel: 600,
  retract: 500,
  optOut: 300,
  topUp: 100,
  erase: 5,
  eraseInInbox: 5,
};
/** How a client comes to ask more than once. */
const HABITS = {
  once: 80,
  "hangs up": 3,
  "loses the answer": 7,
  "asks twice at once": 5,
  "asks again much later": 5,
};
const BATCH_SIZE = 20;
/** About what the prepaid account spends between two, so that it often runs dry. */
const TOP_UP_MICROS = 180_000;

const phoneOf = (n) => `+1${415 + Math.floor(n / 3e6)}${2e6 + (n % 3e6)}`;

export class Workload {
  intents = [];
  /** `{ account, micros }`, once for each reference. */
  topUps = [];
  /** The keys that got two different answers. */
  splitKeys = [];
  /** Those that never got past "in progress". */
  stuckKeys = [];
  #postponed = [];
  #target;

  constructor(target) {
    this.#target = target;
  }

  perform(kind, number, random) {
    const { accounts } = this.#target;
    const account = accounts[random.below(8) === 0 ? accounts.length - 1 : 0];
    return this[kind]({ key: `op-${number}`, account, random });
  }

  /** Makes the retries that were put off, once the faults are over. */
  async finish() {
    const work = async () => {
      while (this.#postponed.length > 0) await this.#postponed.pop()();
    };
    await Promise.all(Array.from({ length: 64 }, work));
  }

  async send(op, intent = this.#intend(op, "sms"), extras = {}) {
    await this.#keyed(
      op,
      "/messaging/send",
      { ...textFor(op, intent), ...extras },
      (status, body) => tell(intent, status, body.messageId),
    );
    return intent;
  }

  async batch(op) {
    const intents = Array.from({ length: BATCH_SIZE }, () => this.#intend(op, "sms"));
    const messages = intents.map((intent, index) => ({
      ...textFor(op, intent),
      idempotencyKey: `${op.key}.${index}`,
    }));
    await this.#keyed(op, "/messaging/batch", { messages }, (_, { results }) => {
      for (const { index, status, receipt } of results)
        tell(intents[index], status, receipt?.messageId);
    });
    // An item is the same send when it comes by itself.
    await this.send({ ...op, key: `${op.key}.0` }, intents[0]);
  }

  async push(op) {
    const { body, hear, intents } = this.#pushFor(op);
    await this.#keyed(op, "/api/v1/messages", body, (_, result) => hear(result));
    return intents;
  }

  async pushBatch(op) {
    const pushes = Array.from({ length: BATCH_SIZE / 2 }, () => this.#pushFor(op));
    await this.#keyed(
      op,
      "/api/v1/messages/batch",
      { items: pushes.map(({ body }) => body) },
      (_, { items }) => {
        for (const { index, result } of items) pushes[index].hear(result);
      },
    );
  }

  async cancel(op) {
    const intent = await this.send(op, undefined, {
      sendAt: new Date(Date.now() + op.random.below(200)).toISOString(),
    });
    if (!intent.id) return;
    const { status, text } = await this.#target.caller.call(
      jsonPost(`/messaging/sends/${intent.id}/cancel`, op.account.headers),
    );
    intent.mayBeStopped = true;
    if (status === 200 && JSON.parse(text).status === "CANCELLED") intent.forbiddenBy = "a cancel";
  }

  async retract(op) {
    const intents = await this.push(op);
    await this.#keyed(
      op,
      `/api/v1/messages/${intents[0].updateId}/retract`,
      {},
      (status, { already_notified }) => {
        for (const intent of intents) {
          intent.mayBeStopped = true;
          if (status === 200 && !already_notified) intent.forbiddenBy = "a retract";
        }
      },
    );
  }

  async optOut(op) {
    const intent = this.#intend(op, "sms");
    const fields = { MessageSid: op.key, From: intent.to, To: op.account.number, Body: "STOP" };
    const { status } = await this.#target.caller.call(
      twilioCallback(`${PUBLIC_URL}/callbacks/main`, fields),
    );
    if (status !== 200) throw new Error(`A STOP got ${status}`);
    intent.forbiddenBy = "an opt-out";
    await this.send(op, intent);
  }

  async topUp({ key, random }) {
    const { admin, accounts } = this.#target;
    const input = { account: accounts.at(-1).name, amountMicros: TOP_UP_MICROS, key };
    await Promise.all(
      Array.from({ length: 1 + random.below(2) }, () => admin.post("account/topup", input)),
    );
    this.topUps.push({ account: input.account, micros: TOP_UP_MICROS });
  }

  /** Then its send is retried, and must send nothing. */
  async erase(op) {
    const intent = this.#intend(op, "sms");
    Object.assign(intent, { isErased: true, mayBeStopped: true });
    await this.send({ ...op, mayBeScrubbed: true }, intent);
    await this.#target.admin.post("recipient/erase", {
      account: op.account.name,
      address: intent.to,
    });
    await this.send({ ...op, mayBeScrubbed: true }, intent);
  }

  async eraseInInbox(op) {
    const { body, hear, intents } = this.#pushFor(op);
    for (const intent of intents) Object.assign(intent, { isErased: true, mayBeStopped: true });
    const push = () =>
      this.#keyed({ ...op, mayBeScrubbed: true }, "/api/v1/messages", body, (_, result) =>
        hear(result),
      );
    await push();
    await this.#target.caller.json({
      ...jsonPost(`/api/v1/recipients/${body.recipient_email}/erase`, op.account.headers),
      headersTimeout: 30_000,
    });
    await push();
  }

  #intend({ account }, channel) {
    const n = this.intents.length;
    const to = channel === "sms" ? phoneOf(n) : `person${n}@example.org`;
    const intent = {
      to,
      account: account.name,
      isAccepted: undefined,
      id: undefined,
      updateId: undefined,
      isSplit: false,
      forbiddenBy: undefined,
      mayBeStopped: false,
      isErased: false,
    };
    this.intents.push(intent);
    return intent;
  }

  #pushFor(op) {
    const [mail, text] = [this.#intend(op, "email"), this.#intend(op, "sms")];
    return {
      intents: [mail, text],
      body: {
        recipient_email: mail.to,
        recipient_phone: text.to,
        channels: ["sms"],
        subject: "Your order",
        body: "It has shipped.",
      },
      hear({ id, email, sms }) {
        for (const [intent, isAccepted] of [
          [mail, email.sending],
          [text, sms.queued],
        ]) {
          intent.isSplit ||= (intent.updateId ?? id) !== id;
          Object.assign(intent, { updateId: id, isAccepted });
        }
      },
    };
  }

  /** `hear` is given every answer that came, those that the client "lost" too. */
  async #keyed({ key, account, random, mayBeScrubbed }, path, body, hear) {
    const request = jsonPost(path, { ...account.headers, "idempotency-key": key }, body);
    let first = null;
    const ask = async ({ isLastChance = false } = {}) => {
      const { status, text, isBusy } = await this.#target.caller.call(request, {
        busyTries: this.#target.busyTries,
      });
      if (isBusy)
        return void (isLastChance
          ? this.stuckKeys.push(body.to)
          : this.#postponed.push(() => ask({ isLastChance: true })));
      if (![200, 201, 202, 402, 404, 422].includes(status))
        throw new Error(`${path} got ${status}: ${text}`);
      const answer = hash("sha1", status + text);
      first ??= answer;
      if (answer !== first && !mayBeScrubbed) this.splitKeys.push(`${key} on ${path}`);
      hear(status, JSON.parse(text));
    };
    const habit = random.pick(HABITS);
    if (habit === "hangs up") await this.#target.caller.hangUpOn(request, 1 + random.below(10));
    await Promise.all([ask(), habit === "asks twice at once" && ask()]);
    if (habit === "loses the answer") await sleep(random.below(20)).then(ask);
    if (habit === "asks again much later") this.#postponed.push(() => ask({ isLastChance: true }));
  }
}

const textFor = ({ account }, { to }) => ({
  from: account.number,
  to,
  body: `Your order for ${to} has shipped.`,
});

function tell(intent, status, id) {
  intent.isSplit ||= intent.isAccepted !== undefined && intent.id !== id;
  Object.assign(intent, { isAccepted: status === 202, id });
}
