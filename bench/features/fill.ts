// The stored history, and the samples of it that the measures ask about.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { linkOf } from "../../src/messages/nudge-link.ts";
import { EMAIL, SENDER } from "../../test/support/client.ts";
import { times } from "../../test/support/helpers.ts";

/** Sizes are multiples of this. Each block has these, and the rest are `REGULAR`'s updates. */
export const BLOCK = 1000;
const EACH_BLOCK = { texts: 780, emails: 20, updates: 100, optOuts: 20 };
const UPDATES_EACH = 4;
const SANDBOX_SENDER = "+15551234567";
const FILLERS = 3;
const DRAIN_TIMEOUT_MS = 600_000;
export const SAMPLES = 500;

/** Has a tenth of all the messages. */
export const REGULAR = "regular@example.org";

/** Steps by a large prime, so that the numbers are scattered and none repeats. */
export const numberOf = (n) => `+1${2e9 + ((n * 982_451_653) % 8e9)}`;
/** No text goes to these. */
export const strangerOf = (n) => `+4477${String(n).padStart(8, "0")}`;

export async function setUp(site) {
  const { json: credential } = await site.run("account", "create", "bench");
  await site.run("sender", "add", "bench", SENDER, "--provider", "main");
  await site.run("sender", "add", "bench", EMAIL.from, "--channel", "email", "--provider", "mail");
  await site.run("inbox", "set", "bench", "--sms", "on_request", "--nudge-delay", "off");
  await site.serve(credential);
  await site.post("/webhooks", {
    url: site.receiver.url,
    events: ["email.sent", "message.delivered"],
  });
}

/** Takes the database from one size to the next, and waits until all of it has gone out. */
export async function fill(site, from, to) {
  async function push(make) {
    const items = times(EACH_BLOCK.updates, (n) => ({
      subject: "Your order",
      body: "It has shipped, and will arrive tomorrow.",
      ...make(n),
    }));
    const results = await site.post("/api/v1/messages/batch", { items });
    assert.ifError(results.items.find(({ ok }) => !ok));
  }

  async function fillBlock(start) {
    const messages = times(EACH_BLOCK.texts, (n) => ({
      // The sandbox delivers at once, which is an event for the webhook.
      from: n % 8 === 7 ? SANDBOX_SENDER : SENDER,
      to: numberOf(start + n),
      body: `Your order ${start + n} has shipped.`,
      tags: start + n === 0 ? ["rare"] : n % 10 ? [] : ["common"],
      idempotencyKey: `stored-${start + n}`,
    }));
    const { results } = await site.post("/messaging/batch", { messages });
    assert.ifError(results.find(({ receipt }) => !receipt));
    await push((n) => {
      const person = start + EACH_BLOCK.texts + Math.floor(n / UPDATES_EACH);
      return {
        recipient_email: `user${person}@example.org`,
        recipient_phone: `+1415${2e6 + person}`,
      };
    });
    await Promise.all(
      times(EACH_BLOCK.emails, (n) =>
        site.post("/email/send", { ...EMAIL, to: `reader${start + n}@example.org` }),
      ),
    );
    const csv = times(EACH_BLOCK.optOuts, (n) => strangerOf(start + n)).join("\n");
    await site.post("/admin/opt-out/import", { account: "bench", csv });
  }

  // The regular is erased at each size, and so starts again from nothing.
  const jobs = times(to / BLOCK, (block) => async () => {
    if (block * BLOCK >= from) await fillBlock(block * BLOCK);
    await push(() => ({ recipient_email: REGULAR }));
  }).values();
  await Promise.all(
    times(FILLERS, async () => {
      for (const job of jobs) await job();
    }),
  );
  await drain(site);
  // As autovacuum would have done to a history that took months to gather.
  if (site.database.name) await site.database.sql("vacuum analyze");
}

export async function drain({ database }) {
  const waiting = `select (select sum(unsent_messages) from accounts)
    + (select count(*) from webhook_deliveries where status = 'pending') as n`;
  const deadlineMs = performance.now() + DRAIN_TIMEOUT_MS;
  while (Number((await database.sql(waiting))[0].n) > 0) {
    assert(performance.now() < deadlineMs, "the queue did not drain");
    await sleep(250);
  }
}

/** Rows from random places. A measure takes each with `pop`, so none is asked about twice. */
export async function sample({ database: { sql }, url }) {
  const some = (select) => sql(`${select} order by random() limit ${SAMPLES}`);
  const [{ value: hashingKey }] = await sql("select value from secrets where name = 'hashing_key'");
  const updates = await some(`select min(updates.id) as id, min(messages.id) as nudge,
    recipient_email as email from updates join messages on update_id = updates.id
    where recipient_email <> '${REGULAR}' group by recipient_email
    having count(*) = ${UPDATES_EACH} and max(updates.status) = 'active'`);
  const [regular] = await sql(`select id from messages where recipient = '${REGULAR}' limit 1`);
  const pathOf = (nudge) => linkOf({ hashingKey }, nudge, { siteUrl: url }).slice(url.length);
  return {
    texts: await some(`select id, recipient, body, created_at_ms from messages
      where type = 'sms' and purpose = 'send' and status = 'sent' and body like 'Your order %'`),
    updates: updates.map((update) => ({ ...update, link: pathOf(update.nudge) })),
    regularsLink: pathOf(regular.id),
    webhook: (await sql("select id from webhook_endpoints where api = 'send'"))[0].id,
  };
}
