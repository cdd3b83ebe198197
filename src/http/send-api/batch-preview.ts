import type { FastifyInstance } from "fastify";
import type { Static } from "typebox";
import { allows } from "../../accounts/permissions.ts";
import { availableMicros } from "../../billing/ledger.ts";
import { termsOf } from "../../billing/plans.ts";
import type { Database } from "../../db/database.ts";
import type { Transaction } from "../../db/transaction.ts";
import { KeyBook } from "../../idempotency/keys.ts";
import { Outbox } from "../../messages/outbox.ts";
import { type ApiError, errorFields, held } from "../api-error.ts";
import { BatchEnvelope, draftsOf, type Item, MAX_BATCH_BYTES, parseItem } from "./batch-body.ts";
import { refusalError } from "./refusals.ts";

/** It writes nothing. It takes the account's lock, so that it sees a send that is running. */
export function batchPreviewRoute(app: FastifyInstance, db: Database): void {
  app.post<{ Body: Static<typeof BatchEnvelope> }>(
    "/messaging/batch/preview",
    { schema: { body: BatchEnvelope }, bodyLimit: MAX_BATCH_BYTES },
    ({ caller: { accountId, grant }, body, id: requestId }) => {
      const items = body.messages.map((item) => parseItem(db, accountId, item));
      return db.transaction([accountId], async (tx) => {
        // A restored database would call new what has been sent.
        if (tx.gap) throw held();
        const [keys, outbox] = await Promise.all([
          KeyBook.load(
            tx,
            items.map(({ key }) => key),
          ),
          Outbox.load(tx, draftsOf(items), Promise.resolve(tx)),
        ]);
        const account = tx.account(accountId);
        const { prepaid, requestsPerSecond: perSecond, burst } = termsOf(account);
        return {
          results: items.map((item, index) => {
            const { error, segments = 0, priceMicros = 0 } = quoteOf(tx, outbox, item);
            const stored = storedUnder(tx, keys, item);
            return {
              index,
              stored,
              error: error ? errorFields(error, requestId) : null,
              segments,
              priceMicros,
              sandbox: "draft" in item && outbox.goesToSandbox(item.draft),
            };
          }),
          availableMicros:
            prepaid && allows(grant, "quotas.read") ? availableMicros(account) : null,
          rateLimit: perSecond === null ? null : { perSecond, burst },
        };
      });
    },
  );
}

function quoteOf(
  tx: Transaction,
  outbox: Outbox,
  item: Item,
): { error?: ApiError; segments?: number; priceMicros?: number } {
  if ("error" in item) return { error: item.error };
  const quote = outbox.quote(tx, item.draft);
  if ("reason" in quote) return { error: refusalError(quote, tx.nowMs) };
  return { segments: item.draft.units, priceMicros: quote.priceMicros };
}

function storedUnder(tx: Transaction, keys: KeyBook, { key }: Item) {
  const answer = key && keys.stored(tx, key);
  if (!answer) return null;
  const { status, body, messageId = null } = answer;
  return { status, messageId, code: status < 400 ? null : JSON.parse(body).code };
}
