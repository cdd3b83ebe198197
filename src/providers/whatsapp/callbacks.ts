import { createHmac } from "node:crypto";
import Type from "typebox";
import type { Callback, CallbackReading, Receipt } from "../provider.ts";
import { jsonReader, parseAttemptLabel, sameBytes } from "../wire.ts";
import { itemsOf, valueAt } from "./batch.ts";
import { MessageId, ourCode } from "./outcomes.ts";
import { inboundOf } from "./replies.ts";

const OUTCOMES = new Map<string, Receipt["outcome"]>([
  ["sent", "sent"],
  ["delivered", "delivered"],
  ["read", "read"],
  ["played", "read"],
  ["failed", "undelivered"],
]);

const readBatch = jsonReader(Type.Object({ entry: Type.Array(Type.Unknown()) }));
const changesIn = itemsOf(Type.Object({ value: Type.Unknown() }));
const errorsIn = itemsOf(Type.Object({ code: Type.Integer() }));
const statusesIn = itemsOf(
  Type.Object({ id: MessageId, status: Type.String(), biz_opaque_callback_data: Type.String() }),
);

export function readHandshake(query: URLSearchParams, verifyToken: string): string | undefined {
  const token = Buffer.from(query.get("hub.verify_token") ?? "");
  const isTrue =
    query.get("hub.mode") === "subscribe" && sameBytes(token, Buffer.from(verifyToken));
  return isTrue ? (query.get("hub.challenge") ?? undefined) : undefined;
}

export function readCallback({ headers, body }: Callback, appSecret: string): CallbackReading {
  const expected = `sha256=${createHmac("sha256", appSecret).update(body).digest("hex")}`;
  const signature = String(headers["x-hub-signature-256"]);
  if (!sameBytes(Buffer.from(signature), Buffer.from(expected))) return { kind: "forged" };

  const batch = readBatch(body);
  if (!batch) return { kind: "malformed", reason: "The body has no list of entries." };
  const changes = batch.entry.flatMap((entry) => changesIn(valueAt(entry, "changes")));
  return {
    kind: "verified",
    receipts: changes.flatMap(({ value }) => receiptsOf(value)),
    inbound: changes.flatMap(({ value }) => inboundOf(value)),
  };
}

function receiptsOf(change: unknown): Receipt[] {
  return statusesIn(valueAt(change, "statuses")).flatMap((status) => {
    const attempt = parseAttemptLabel(status.biz_opaque_callback_data);
    const outcome = OUTCOMES.get(status.status);
    if (!attempt || !outcome) return [];
    const [error] = errorsIn(valueAt(status, "errors"));
    const failure = error ? ourCode(error.code) : "30008";
    const code = outcome === "undelivered" ? failure : undefined;
    return { attempt, outcome, providerRef: status.id, code };
  });
}
