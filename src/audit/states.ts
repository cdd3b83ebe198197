import { sql } from "kysely";

/**
 * Selects the messages whose status or money is not what their attempts and rulings amount to. It
 * works out each recipient's status and debt, and then the message's.
 */
export const WRONG_STATES = sql`
  with tried as (
    select message_id, recipient_index, max(number) as last,
      max(case outcome
        when 'read' then 7 when 'delivered' then 6 when 'sent' then 5 when 'open' then 4
        when 'unknown' then 3 when 'undelivered' then 2 when 'rejected' then 1
        when 'unavailable' then 0 when 'none' then 0 else 99 end) as best,
      max(case outcome when 'unavailable' then number else 0 end) as last_unsent,
      max(case when outcome in ('sent', 'undelivered', 'delivered', 'read') then 1 else 0 end) as sent,
      max(case outcome when 'unknown' then 1 else 0 end) as maybe_sent
    from (
      select message_id, recipient_index, number, outcome from attempts
      union all
      select message_id, recipient_index, 0, 'none' from rulings
    ) calls
    group by message_id, recipient_index
  ),
  ruled as (
    select tried.*, (
      select kind from rulings
      where rulings.message_id = tried.message_id and rulings.recipient_index = tried.recipient_index
        and after_attempt >= last
      order by number desc limit 1
    ) as ruling
    from tried
  ),
  recipients as (
    select message_id,
      case
        when best > 7 then '0 invalid'
        when best = 7 then '6 read' when best = 6 then '5 delivered' when best = 5 then '4 sent'
        when best = 4 then '1 sending' when best = 2 then '7 failed'
        when ruling = 'resend' or (ruling is null and last_unsent = last) then '2 queued'
        when ruling = 'failed' then '7 failed'
        when best = 3 then case ruling when 'sent' then '4 sent' else '3 unknown' end
        when ruling in ('cancelled', 'expired', 'skipped') then '8 ' || ruling
        else '7 failed' end as status,
      case when sent = 1 or (maybe_sent = 1 and coalesce(ruling, '') <> 'failed') then 1 else 0 end as pays
    from ruled
  ),
  totals as (
    select message_id, count(*) as touched, min(status) as status, sum(pays) as paying,
      sum(case when pays = 0 and status < '3' then 1 else 0 end) as reserving
    from recipients group by message_id
  ),
  expected as (
    select messages.*, case type when 'email' then units else 1 end as people,
      coalesce(touched, 0) as touched, coalesce(totals.status, '9') as leading_status,
      coalesce(paying, 0) as paying, coalesce(reserving, 0) as reserving
    from (
      select id, type, purpose, units, status, price_micros, charged_micros, reserved_micros
      from messages
    ) messages
    left join totals on totals.message_id = messages.id
  )
  select id from expected
  where charged_micros * people <> price_micros * paying
    or reserved_micros * people <> price_micros * (reserving + people - touched)
    or status <> case
      when purpose = 'inbound' then 'received'
      when touched < people and leading_status > '2' then 'queued'
      else substr(leading_status, 3) end`;
