import type { Database } from "../../db/database.ts";
import type { Transaction } from "../../db/transaction.ts";
import type { Answer, KeyBook } from "../../idempotency/keys.ts";
import { keyed } from "../../messages/intake.ts";
import { Outbox } from "../../messages/outbox.ts";
import { invalid } from "../api-error.ts";
import { errorOf } from "../keyed-answer.ts";
import { BatchEnvelope, draftsOf, type Item, MAX_BATCH_BYTES, parseItem } from "./batch-body.ts";
import type { AddKeyedRoute } from "./keyed-routes.ts";
import { storedError } from "./refusals.ts";
import { answerOf } from "./send.ts";

interface Batch {
  readonly items: readonly Item[];
  readonly requestId: string;
}

interface ItemResult {
  readonly answer: Answer;
  readonly replayed: boolean;
}

const CONFLICT = errorOf({ kind: "conflict" }, true);

/** Each item is judged as a single send would be, under its own key, inside the call's. */
const operation = keyed<Batch, ItemResult[]>(
  async (reader, batches, locked) => {
    const outbox = await Outbox.load(
      reader,
      draftsOf(batches.flatMap(({ items }) => items)),
      locked,
    );
    return {
      admit: (tx, { items, requestId }, _, keys) =>
        items.map((item) => admitItem(tx, outbox, keys, item, requestId)),
    };
  },
  { does: "send" },
);

function admitItem(
  tx: Transaction,
  outbox: Outbox,
  keys: KeyBook,
  item: Item,
  requestId: string,
): ItemResult {
  if ("error" in item) return { answer: storedError(item.error, requestId), replayed: false };
  const { draft, key } = item;
  const result = keys.once(tx, key, () =>
    answerOf(outbox.admit(tx, draft, key?.hash ?? null), tx.nowMs, requestId),
  );
  const answer = "answer" in result ? result.answer : storedError(CONFLICT, requestId);
  return { answer, replayed: result.kind === "replay" };
}

export function batchRoute(addRoute: AddKeyedRoute, db: Database): void {
  addRoute({
    path: "/messaging/batch",
    body: BatchEnvelope,
    bodyLimit: MAX_BATCH_BYTES,
    operation,
    parse({ messages }, { caller, headers, id: requestId }) {
      const callKey = headers["idempotency-key"];
      const clash = callKey
        ? messages.findIndex((item) => Object(item).idempotencyKey === callKey)
        : -1;
      if (clash >= 0)
        throw invalid(`messages[${clash}].idempotencyKey`, "must differ from the call's own key");
      const items = messages.map((item) => parseItem(db, caller.accountId, item));
      return {
        input: { items, requestId },
        meaning: ["batch", items.map(({ meaning }) => meaning)],
        itemKeys: items.filter((item) => "draft" in item).map(({ key }) => key),
      };
    },
    answer: batchAnswerOf,
  });
}

/** The items' answers are JSON already, and go in as they are. */
function batchAnswerOf(results: readonly ItemResult[]): Answer {
  const entries = results.map(({ answer: { status, body }, replayed }, index) => {
    const [receipt, error] = status === 202 ? [body, null] : [null, body];
    return `{"index":${index},"status":${status},"replayed":${replayed},"receipt":${receipt},"error":${error}}`;
  });
  const ids = results.flatMap(({ answer }) => answer.messageId ?? []);
  return {
    status: 200,
    body: `{"results":[${entries.join()}],"accepted":${ids.length},"refused":${results.length - ids.length}}`,
    mentions: [...new Set(ids)],
  };
}
