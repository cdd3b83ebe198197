import { type RawBuilder, sql } from "kysely";
import type { Dialect } from "../db/engine.ts";
import { WRONG_STATES } from "./states.ts";

export interface Invariant {
  readonly name: string;
  readonly holds: string;
  readonly onlyOn?: Dialect["name"];
  /** Selects the `id` of each thing that breaks it. */
  readonly violations: RawBuilder<unknown>;
}

const NINETY_DAYS = sql.raw("7776000000");
/** When retention last ran. It may have taken keys that had expired by then, and older messages. */
const PRUNED_AT = sql`coalesce((select cast(value as bigint) from marks where name = 'pruned_at_ms'), 0)`;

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
        from (
          select account_id, balance_micros, reserved_micros from ledger
          union all
          select account_id, folded_micros, folded_reserved_micros from period_totals
        ) entries group by account_id
      ) sums on sums.account_id = accounts.id
      where balance_micros <> coalesce(balance, 0) or reserved_micros <> coalesce(reserved, 0)`,
  },
  {
    name: "queue-depth",
    holds: "Each account's count of unsent messages is the number that are queued or on the wire",
    violations: sql`
      select name as id from accounts
      left join (
        select account_id, count(*) as unsent from messages
        where status in ('queued', 'sending') group by account_id
      ) counted on counted.account_id = accounts.id
      where unsent_messages <> coalesce(unsent, 0)`,
  },
  {
    name: "charges",
    holds:
      "The ledger holds what each message owes, and the price of each verification that succeeded",
    violations: sql`
      select id from (
        select item_id as id, account_id, balance_micros as balance, reserved_micros as reserved,
          0 as found, created_at_ms
        from ledger where item_id is not null
        union all
        select id, account_id, charged_micros, -reserved_micros, 1, 0 from messages
        union all
        select id, account_id, price_micros, 0, 1, 0 from verifications where status = 'verified'
      ) posted_less_owed
      group by id, account_id having (sum(balance) <> 0 or sum(reserved) <> 0)
        and (max(found) = 1 or max(created_at_ms) >= ${PRUNED_AT} - ${NINETY_DAYS})`,
  },
  {
    name: "statements",
    holds:
      "Each statement's lines are the sums of its entries, and lead from one balance to the next",
    violations: sql`
      select name as id from accounts where accounts.id in (
        select account_id from (
          select account_id, period, line, balance_micros as micros from ledger
          union all
          select account_id, period, line, folded_micros - micros from period_totals
        ) unexplained
        group by account_id, period, line having sum(micros) <> 0
        union
        select account_id from periods where closing_micros <> (
          select coalesce(sum(micros), 0) from period_totals totals
          where totals.account_id = periods.account_id and totals.period <= periods.period)
        union
        select account_id from period_totals where line = 'minimum' and quantity <> 1)`,
  },
  {
    name: "entries",
    holds: "Each ledger entry belongs to an account and moves money the way its kind says",
    violations: sql`
      select cast(id as text) as id from ledger
      where not exists (select 1 from accounts where accounts.id = account_id) or not case
        when kind in ('welcome', 'topup')
          then item_id is null and balance_micros > 0 and reserved_micros = 0
        when kind = 'fee' then item_id is null and balance_micros < 0 and reserved_micros = 0
        when item_id is null then false
        when kind = 'reserve' then balance_micros = 0 and reserved_micros > 0
        when kind = 'release' then balance_micros = 0 and reserved_micros < 0
        when kind = 'charge' then balance_micros < 0 and reserved_micros <= 0
        when kind = 'refund' then balance_micros > 0 and reserved_micros >= 0
        else false end`,
  },
  {
    name: "states",
    holds: "Each message's status, and what it owes, follow from its attempts and rulings",
    violations: WRONG_STATES,
  },
  {
    name: "no-resend",
    holds:
      "A recipient was tried again only after a call that certainly sent nothing, or by a person's decision",
    violations: sql`
      select distinct message_id as id from (
        select message_id, recipient_index, number,
          lag(number) over turns as previous, lag(outcome) over turns as previous_outcome
        from attempts where message_id in (select message_id from attempts where number > 1)
        window turns as (partition by message_id, recipient_index order by number)
      ) tries
      where previous_outcome <> 'unavailable' and not exists (
        select 1 from rulings
        where rulings.message_id = tries.message_id and rulings.recipient_index = tries.recipient_index
          and kind = 'resend' and decided_by is not null
          and after_attempt >= previous and after_attempt < tries.number)`,
  },
  {
    name: "attempts",
    holds: "No attempt is missing from a message, and no message from its attempts",
    violations: sql`
      select id from (
        select id, attempt_count as unseen, 1 as found from messages
        union all
        select message_id, -1, 0 from attempts group by message_id, number
      ) counted
      group by id having sum(unseen) <> 0 or sum(found) <> 1`,
  },
  {
    name: "keys",
    holds: "Each stored acceptance names the message that was accepted under its key",
    violations: sql`
      select coalesce(message_id, 'no message') as id from idempotency_keys keys
      left join messages on messages.id = message_id
      where (message_id is not null or keys.status = 202) and (
        messages.id is null or keys.status <> 202 or keys.body not like '%"' || message_id || '"%'
        or (coalesce(key_hash, '') <> hash and keys.body not like '%"repeat":true%'))`,
  },
  {
    name: "one-acceptance",
    holds: "Each message's key is kept for its 90 days, and made no other message in them",
    violations: sql`
      select id from (
        select id, kept_until, lead(stamp) over (partition by hash order by stamp, is_key) as next
        from (
          select id, key_hash as hash, created_at_ms as stamp, 0 as is_key,
            created_at_ms + ${NINETY_DAYS} as kept_until
          from messages where key_hash is not null
          union all
          select null, hash, expires_at_ms, 1, null from idempotency_keys
        ) uses
      ) in_order
      where id is not null and coalesce(next, 0) < kept_until
        and (next is not null or kept_until > ${PRUNED_AT})`,
  },
  {
    name: "verifications",
    holds: "No verification was judged more than five times, or passed without a check",
    violations: sql`
      select id from verifications where not case status
        when 'pending' then checks < 5 when 'verified' then checks between 1 and 5
        when 'failed' then checks = 5 else false end`,
  },
  {
    name: "nudges",
    holds:
      "Each nudge belongs to an update or was erased with it, and none left after its update ended",
    violations: sql`
      select messages.id from messages left join updates on updates.id = update_id
      where purpose = 'nudge' and case when updates.id is null then recipient <> ''
        else updates.status <> 'active' and exists (
          select 1 from attempts where message_id = messages.id and started_at_ms > updates.updated_at_ms)
        end`,
  },
  {
    name: "updates",
    holds: "Whatever is armed will be followed up, and no subject or number is matched twice",
    violations: sql`
      select id from updates where armed is not null and (follow_up_at_ms is null or status <> 'active')
      union
      select max(id) from updates where kind = 'updateable' and status = 'active'
      group by recipient_id, subject having count(*) > 1
      union
      select max(id) from recipients where phone is not null group by account_id, phone having count(*) > 1`,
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
