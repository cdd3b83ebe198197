// Twilio, a backup and Resend, as badly behaved as they may be, and a receiver of webhooks. Each keeps its own record.
import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../test/support/ports.ts";
import { randomFor } from "./random.ts";

export const AUTH_TOKEN = "torture";
/** Never connected to: callbacks are signed for it and posted to a node. */
export const PUBLIC_URL = "https://torture.invalid";

/** In 10,000 calls. */
const BEHAVIOURS = {
  accept: 9820,
  reject: 100,
  throttle: 50,
  "take, then answer 500": 10,
  "take, then hang up": 8,
  "take, then go silent": 2,
  "answer 500": 10,
};
const RECEIPTS = { never: 50, soon: 35, early: 5, twice: 5, late: 5 };
const LATE_MS = 7000;

export async function startProviders(seed) {
  const world = {
    /** By recipient: `{ calls, copies, rejected, wasVague, receipt, text }`. */
    deliveries: new Map(),
    /** By the id of a message or update: its events' types. */
    events: new Map(),
    /** Set once there is a server to post receipts to. */
    caller: undefined,
    openReceipts: 0,
    isMainDown: false,
  };

  function noteCall(recipient) {
    const record = world.deliveries.getOrInsertComputed(recipient, () => ({
      calls: 0,
      copies: 0,
      rejected: false,
      wasVague: false,
      receipt: undefined,
      text: undefined,
    }));
    return { record, random: randomFor(seed, "provider", recipient, ++record.calls) };
  }

  async function postReceipt(url, record, outcome, timing) {
    world.openReceipts += 1;
    if (timing !== "early") await sleep(timing === "late" ? LATE_MS : 20);
    const receipt = twilioCallback(url, { MessageSid: "SM1", MessageStatus: outcome });
    const answers = await Promise.all(
      Array.from({ length: timing === "twice" ? 2 : 1 }, () => world.caller.call(receipt)),
    );
    if (answers[0].status !== 200)
      throw new Error(`A receipt got ${answers[0].status}: ${answers[0].text}`);
    if (record.receipt !== "delivered") record.receipt = outcome;
    world.openReceipts -= 1;
  }

  async function twilio(request, body, response) {
    const form = new URLSearchParams(body);
    const { record, random } = noteCall(form.get("To"));
    record.text = form.get("Body");
    const behaviour =
      world.isMainDown && request.url.startsWith("/main/") ? "answer 500" : random.pick(BEHAVIOURS);
    if (/^(accept|take)/.test(behaviour)) {
      record.copies += 1;
      const [timing, url] = [random.pick(RECEIPTS), form.get("StatusCallback")];
      const posted =
        url &&
        timing !== "never" &&
        postReceipt(url, record, random.below(20) ? "delivered" : "undelivered", timing);
      if (timing === "early") await Promise.race([posted, sleep(200)]);
    }
    act(behaviour, record, response, { sid: "SM1" }, { code: 21211 });
  }

  /** Resend drops a repeat of its own key, and answers it as it did the first. */
  const resendKeys = new Set();
  function resend(request, body, response) {
    const key = request.headers["idempotency-key"];
    const { record, random } = noteCall(JSON.parse(body).to[0]);
    const behaviour = resendKeys.has(key) ? "accept" : random.pick(BEHAVIOURS);
    if (/^(accept|take)/.test(behaviour) && !resendKeys.has(key)) {
      resendKeys.add(key);
      record.copies += 1;
    }
    act(
      behaviour,
      record,
      response,
      { id: "1" },
      { name: "validation_error", message: "Invalid `to` field." },
    );
  }

  function webhook(_, body, response) {
    const { type, data } = JSON.parse(body);
    const id = data.message_id ?? data.id;
    world.events.set(id, `${world.events.get(id) ?? " "}${type} `);
    response.end();
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    let body = "";
    request.on("data", (chunk) => {
      body += chunk;
    });
    const handle = request.url.startsWith("/hook")
      ? webhook
      : request.url.startsWith("/mail/")
        ? resend
        : twilio;
    request.on("error", () => {}).on("end", () => handle(request, body, response));
  });
  return Object.assign(world, {
    url: `http://127.0.0.1:${await listen(server)}`,
    stop: () => server.close().closeAllConnections(),
  });
}

function act(behaviour, record, response, success, refusal) {
  const answer = (status, body) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  if (behaviour === "accept") return answer(200, success);
  if (behaviour === "throttle") return answer(429, { code: 20429, name: "rate_limit_exceeded" });
  if (behaviour === "reject") {
    record.rejected = true;
    return answer(400, refusal);
  }
  record.wasVague = true;
  if (behaviour.endsWith("500")) answer(500, {});
  else if (behaviour.endsWith("hang up")) response.destroy();
}

export function twilioCallback(url, fields) {
  const [signed] = url.split("#");
  const sorted = Object.keys(fields).sort();
  const signature = createHmac("sha1", AUTH_TOKEN)
    .update(signed + sorted.map((name) => name + fields[name]).join(""))
    .digest("base64");
  return {
    path: signed.slice(PUBLIC_URL.length),
    headers: {
      "content-type": "application/x-www-form-urlencoded",
      "x-twilio-signature": signature,
    },
    body: String(new URLSearchParams(fields)),
  };
}
