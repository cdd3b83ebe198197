// All that is stored about one message, in the order that it happened.
import { sql } from "kysely";
import { query } from "../db/query.ts";
import type { Reader } from "../db/reader.ts";
import type { AttemptOutcome } from "../db/tables.ts";
import type { Message } from "../messages/message.ts";
import type { Attempt } from "../messages/states.ts";
import type { TrackedMessage } from "../messages/tracked.ts";
import { isoTime } from "../support/time.ts";
import { deliveryView } from "../webhooks/deliveries.ts";
import { loadCredentialNames } from "./credential-names.ts";

/** A caller that is stuck in a loop adds a row each second. */
const MAX_RETRIES_SHOWN = 100;

const BY_RECEIPT = new Set<AttemptOutcome>(["delivered", "undelivered", "read"]);

export async function timelineOf(reader: Reader, tracked: TrackedMessage) {
  const { message, attempts, rulings, recipients } = tracked;
  const subjects = [message.id, message.update_id ?? []].flat();
  const mentions = await reader.rowsBy("key_mentions", "item_id", subjects, ["key_hash"]);
  const keyHashes = [message.key_hash ?? [], mentions.map(({ key_hash }) => key_hash)].flat();
  const [retries, entries, deliveries] = await Promise.all([
    retriesOf(reader, message, keyHashes),
    reader.all(
      query
        .selectFrom("ledger")
        .selectAll()
        .where("item_id", "=", message.id)
        .where("kind", "<>", sql.lit("reserve")),
    ),
    reader.rowsBy("webhook_deliveries", "subject_id", subjects),
  ]);
  const [credentialOf, endpoints] = await Promise.all([
    loadCredentialNames(
      reader,
      [message, ...retries].map((row) => row.credential_id),
    ),
    reader.rowsBy(
      "webhook_endpoints",
      "id",
      deliveries.map((row) => row.endpoint_id),
      ["id", "url"],
    ),
  ]);
  // An email has each step once for each address.
  const whose = (row: { recipient_index: number }) =>
    recipients.length > 1 ? recipients[row.recipient_index]?.address : undefined;
  const reservation = {
    kind: "reserve" as const,
    balance_micros: 0,
    reserved_micros: message.price_micros,
    created_at_ms: message.created_at_ms,
  };

  const happenings = [
    at(message.created_at_ms, {
      kind: "request",
      credential: credentialOf(message.credential_id),
      hasKey: keyHashes.length > 0,
    }),
    ...retries.map((row) =>
      at(row.created_at_ms, {
        kind: row.kind,
        credential: credentialOf(row.credential_id),
        times: row.times,
      }),
    ),
    ...attempts
      .sort((a, b) => a.number - b.number)
      .flatMap((attempt) => stepsOf(attempt, whose(attempt))),
    ...rulings.map((row) =>
      at(row.created_at_ms, {
        kind: "ruling",
        ruling: row.kind,
        code: row.code,
        by: row.decided_by,
        note: row.note,
        to: whose(row),
      }),
    ),
    ...[...(message.price_micros > 0 ? [reservation] : []), ...entries].map((row) =>
      at(row.created_at_ms, {
        kind: "ledger",
        entry: row.kind,
        balanceMicros: row.balance_micros,
        reservedMicros: row.reserved_micros,
      }),
    ),
    ...deliveries.map((row) =>
      at(row.created_at_ms, {
        kind: "webhook",
        endpointId: row.endpoint_id,
        url: endpoints.find(({ id }) => id === row.endpoint_id)?.url,
        ...deliveryView(row),
      }),
    ),
  ];
  return happenings.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

const at = <const What>(ms: number, what: What) => ({ at: isoTime(ms), ...what });

function retriesOf(reader: Reader, { created_at_ms }: Message, keyHashes: readonly string[]) {
  if (keyHashes.length === 0) return [];
  return reader.all(
    query
      .selectFrom("retries")
      .selectAll()
      .where("key_hash", "in", keyHashes)
      .where("created_at_ms", ">=", created_at_ms)
      .orderBy("created_at_ms")
      .limit(MAX_RETRIES_SHOWN),
  );
}

/** An attempt keeps only its latest word, so a receipt takes the place of the answer before it. */
function stepsOf(attempt: Attempt, to: string | undefined) {
  const {
    number,
    provider,
    outcome,
    error_code: code,
    provider_ref: providerRef,
    signals,
  } = attempt;
  const call = at(attempt.started_at_ms, { kind: "attempt", number, provider, to });
  const kind = BY_RECEIPT.has(outcome) ? "receipt" : "answer";
  const word = at(attempt.updated_at_ms, {
    kind,
    provider,
    outcome,
    code,
    providerRef,
    signals,
    to,
  });
  return outcome === "open" ? [call] : [call, word];
}
