import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { TEXT } from "../support/client.ts";
import { refuseWrites } from "../support/database-faults.ts";
import { DAY, times } from "../support/helpers.ts";
import { ADA, PHONE, PUSH, startInbox } from "../support/inbox.ts";
import { onPostgres } from "../support/system.ts";
import { tablesHolding } from "../support/tables.ts";

const BO = "bo@example.org";
const SECRET = "Confidential diagnosis";
const PERSONAL = [ADA, PHONE.slice(1), SECRET];

/** Ada has 594 updates and 600 texts, all still queued. Bo has one update in each of her batches. */
async function startWithRegular() {
  const inbox = await startInbox({ inbox: { nudgeDelayMs: DAY } });
  const { system, api, acme } = inbox;
  const hers = { ...PUSH, subject: SECRET, recipient_phone: PHONE };
  const items = [{ ...PUSH, recipient_email: BO }, ...times(99, () => hers)];
  const pushMany = () => api.do("/messages/batch", { items });
  await Promise.all(times(6, pushMany));
  const sendAt = new Date(Date.now() + DAY).toISOString();
  const text = { ...TEXT, to: PHONE, body: SECRET, tags: [SECRET], sendAt };
  const messages = times(600, (n) => ({ ...text, idempotencyKey: `text-${n}` }));
  await acme.post("/messaging/batch", { messages });
  const admin = await adminOf(system);
  const erase = () => admin.call("recipient erase", { account: "acme", address: ADA });
  return { ...inbox, pushMany, erase };
}

test("an erasure that takes several commits counts everything once, and leaves others alone", async () => {
  const { system, api, acme, erase } = await startWithRegular();
  expect((await erase()).body).toMatchObject({
    updates: 594,
    messages: 594 + 600,
    cancelledSends: 594 + 600,
    storedAnswers: 6 + 600,
    wasKnown: true,
  });
  expect(await tablesHolding(system, PERSONAL)).toEqual([]);
  expect([await api.count(), await acme.count("status=queued")]).toEqual([6, 6]);
});

test.for([
  ["its second commit", "update on messages", "old.type = 'sms'"],
  ["its last commit", "delete on recipients", "true"],
])("an erasure that fails at %s says so, and a repeat finishes it", async ([, ...fault]) => {
  const { system, api, erase } = await startWithRegular();
  const mend = await refuseWrites(system, ...fault);
  expect((await erase()).status).toBe(503);
  expect((await api.read(`/messages?recipient_email=${BO}`)).items).toHaveLength(6);
  await mend();
  expect((await erase()).body).toMatchObject({ updates: expect.any(Number), wasKnown: true });
  expect(await tablesHolding(system, PERSONAL)).toEqual([]);
});

test("through the API, a replayed or revoked erasure takes nothing that has come since", async () => {
  const { system, api, acme, pushMany } = await startWithRegular();
  const erase = (key) => api.post(`/recipients/${ADA}/erase`, undefined, { key });
  const first = await erase("once");
  expect(first.body).toMatchObject({ messages_deleted: 594, queued_jobs_cancelled: 594 + 600 });
  expect(await tablesHolding(system, PERSONAL)).toEqual([]);

  await Promise.all(times(6, pushMany));
  expect(await erase("once")).toMatchObject({ replayed: true, text: first.text });
  const { accessKeyId } = acme.credential;
  await (await adminOf(system)).do("credential revoke", { accessKeyId });
  expect((await erase("again")).status).toBe(401);
  expect(await system.database.sql("select count(*) as n from updates")).toEqual([{ n: 606 }]);
});

test.skipIf(onPostgres)("what is erased is gone from SQLite's file and from its log", async () => {
  const { system, api } = await startInbox({ inbox: { nudgeDelayMs: DAY } });
  await api.push({ ...PUSH, subject: SECRET });
  // In another process: closing a file here would drop this one's locks on it.
  const { location } = system.database;
  const search = () => spawnSync("grep", ["-q", SECRET, location, `${location}-wal`]).status;
  expect(search()).toBe(0);

  await api.do(`/recipients/${ADA}/erase`);
  // A poll's read may have been in the way.
  for (let commits = 0; commits < 100 && search() === 0; commits++)
    await system.db.transaction([], () => {});
  expect(search()).toBe(1);
});
