import { type RawBuilder, sql } from "kysely";
import type { Dialect } from "../db/engine.ts";

export interface Invariant {
  readonly name: string;
  readonly holds: string;
  readonly onlyOn?: Dialect["name"];
  /** Selects the `id` of each thing that breaks it. */
  readonly violations: RawBuilder<unknown>;
}

// These restate the rules in SQL on purpose, and share nothing with the code that they check.
// Each is one statement, so it sees one instant even while servers write.
export const INVARIANTS: readonly Invariant[] = [
  {
    name: "balances",
    holds: "Each account's balance and reservations are the sums of its ledger entries",
    violations: sql`
      select name as id from accounts
      left join (
        select account_id, sum(balance_micros) as balance, sum(reserved_micros) as reserved
        from ledger group by account_id
      ) sums on sums.account_id = accounts.id
      where balance_micros <> coalesce(balance, 0) or reserved_micros <> coalesce(reserved, 0)`,
  },
  {
    name: "charges",
    holds: "Each message has reserved its price, paid it once or paid nothing, as it owes",
    violations: sql`
      select id from (
        select message_id as id, account_id, balance_micros as balance, reserved_micros as reserved
        from ledger where message_id is not null
        union all
        select id, account_id,
          case owed when 'price' then price_micros else 0 end,
          case owed when 'reservation' then -price_micros else 0 end
        from messages
      ) posted_less_owed
      group by id, account_id having sum(balance) <> 0 or sum(reserved) <> 0`,
  },
  {
    name: "entries",
    holds: "Each ledger entry belongs to an account and moves money the way its kind says",
    violations: sql`
      select cast(id as text) as id from ledger
      where not exists (select 1 from accounts where accounts.id = account_id) or not case
        when kind in ('welcome', 'topup')
          then message_id is null and balance_micros > 0 and reserved_micros = 0
        when message_id is null then false
        when kind = 'reserve' then balance_micros = 0 and reserved_micros > 0
        when kind = 'release' then balance_micros = 0 and reserved_micros < 0
        when kind = 'charge' then balance_micros < 0 and reserved_micros in (0, balance_micros)
        when kind = 'refund' then balance_micros > 0 and reserved_micros in (0, balance_micros)
        else false end`,
  },
  {
    name: "states",
    holds: "Each message's status, and what it owes, follow from its attempts",
    violations: sql`
      select id from messages
      left join (
        select message_id, max(case outcome
          when 'read' then 7 when 'delivered' then 6 when 'sent' then 5 when 'open' then 4
          when 'unknown' then 3 when 'undelivered' then 2 when 'rejected' then 1
          when 'unavailable' then 0 else 99 end) as best
        from attempts group by message_id
      ) tried on tried.message_id = messages.id
      where not case coalesce(best, 0)
        when 7 then status = 'read' and owed = 'price'
        when 6 then status = 'delivered' and owed = 'price'
        when 5 then status = 'sent' and owed = 'price'
        when 4 then status = 'sending' and owed = 'reservation'
        when 3 then status = 'unknown' and owed = 'price'
        when 2 then status = 'failed' and owed = 'price'
        when 1 then status = 'failed' and owed = 'nothing'
        when 0 then status = 'queued' and owed = 'reservation'
          or status = 'expired' and owed = 'nothing'
          or status = 'failed' and owed = 'nothing' and best is not null
        else false end`,
  },
  {
    name: "no-resend",
    holds: "A provider was called again only after a call that certainly sent nothing",
    violations: sql`
      select distinct later.message_id as id from attempts later
      join attempts earlier
        on earlier.message_id = later.message_id and earlier.number = later.number - 1
      where earlier.outcome <> 'unavailable'`,
  },
  {
    name: "attempts",
    holds: "No attempt is missing from a message, and no message from its attempts",
    violations: sql`
      select id from (
        select id, attempt_count as unseen, 1 as found from messages
        union all
        select message_id, -1, 0 from attempts
      ) counted
      group by id having sum(unseen) <> 0 or sum(found) <> 1`,
  },
  {
    name: "keys",
    holds: "Each stored acceptance names one message that exists, and no other key names it",
    violations: sql`
      select coalesce(message_id, 'no message') as id from idempotency_keys
      left join messages on messages.id = message_id
      where message_id is not null or idempotency_keys.status = 202
      group by message_id
      having count(*) <> 1 or count(messages.id) <> 1 or max(idempotency_keys.status) >= 400
        or min(idempotency_keys.body) not like '%"' || message_id || '"%'`,
  },
  {
    name: "key-index",
    holds: "Each key is stored once, where a retry will find it",
    onlyOn: "sqlite",
    violations: sql`
      select hash as id from idempotency_keys group by hash having count(*) > 1
      union
      select hash from idempotency_keys keys
      join key_index_progress progress on slice = substr(hash, 1, 1) and id <= progress.key_id
      where not exists (select 1 from key_index where hash = keys.hash and key_id = keys.id)`,
  },
];
