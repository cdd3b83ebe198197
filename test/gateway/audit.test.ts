import { expect, test } from "vitest";
import { audit } from "../../src/audit/audit.ts";
import { RECIPIENT } from "../support/client.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const copyOfAttempt = `insert into attempts select message_id, 2, 0, provider, claim_token, outcome,
  null, null, null, null, null, started_at_ms, lease_until_ms, updated_at_ms from attempts`;
const copyOfKey = (hash) => `insert into idempotency_keys
  (hash, account_id, fingerprint, status, body, message_id, queued_messages, reserved_micros, expires_at_ms)
  select ${hash}, account_id, fingerprint, status, body, message_id, queued_messages, reserved_micros, expires_at_ms from idempotency_keys`;

const TAMPERINGS = [
  ["balances", "update accounts set balance_micros = balance_micros + 1"],
  ["balances", "update accounts set reserved_micros = 1"],
  ["queue-depth", "update accounts set unsent_messages = 7"],
  ["balances", "update ledger set balance_micros = 7 where kind = 'topup'"],
  ["charges", "delete from ledger where kind = 'charge'"],
  ["charges", "update messages set charged_micros = 1"],
  ["charges", "update verifications set status = 'verified', price_micros = 9"],
  ["charges", "delete from messages"],
  ["statements", "update period_totals set micros = micros + 1"],
  ["statements", "update ledger set period = 2"],
  ["nudges", "update messages set purpose = 'nudge'"],
  ["entries", "update ledger set kind = 'refund' where kind = 'charge'"],
  ["states", "update messages set status = 'queued'"],
  ["states", "update messages set status = 'delivered'"],
  ["states", "update attempts set outcome = 'rejected'"],
  ["states", "update messages set price_micros = 1"],
  ["states", "update attempts set outcome = 'unknown'"],
  ["no-resend", copyOfAttempt],
  ["attempts", "delete from attempts"],
  ["keys", "update idempotency_keys set message_id = 'msg_other' where status = 202"],
  ["keys", "update idempotency_keys set body = '{}' where status = 202"],
  ["keys", copyOfKey("'x' || hash")],
  ["one-acceptance", "delete from idempotency_keys"],
  ["one-acceptance", "update idempotency_keys set expires_at_ms = 1"],
  ["one-acceptance", "update messages set key_hash = (select max(key_hash) from messages)"],
  ["verifications", "update verifications set checks = 6"],
  ...(onPostgres
    ? []
    : [
        ["key-index", copyOfKey("hash")],
        [
          "key-index",
          "insert into key_index_progress select substr(hash, 1, 1), 9 from idempotency_keys limit 1",
        ],
      ]),
];

test.for(TAMPERINGS)("the %s check fails after: %s", async ([check, tampering]) => {
  const { system, acme } = await startWithAccount({ nodeCount: 1, micros: 1_000_000 });
  await acme.accept({}, { key: "k" });
  await acme.post("/twofa/verifications", { channel: "SMS", to: RECIPIENT });
  await system.drain();
  await system.stop();
  expect(await audit(system.db)).toMatchObject({ ok: true, messages: { sent: 2 } });

  system.expectsCleanAudit = false;
  await system.database.sql(tampering);
  const { ok, checks } = await audit(system.db);
  expect(ok).toBe(false);
  expect(checks.find(({ name }) => name === check).examples).not.toEqual([]);
});
