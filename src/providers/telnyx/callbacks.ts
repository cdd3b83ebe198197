import type { KeyObject } from "node:crypto";
import Type from "typebox";
import type { Callback, CallbackReading } from "../provider.ts";
import { jsonReader } from "../wire.ts";
import { readReceipt } from "./receipts.ts";
import { readReply } from "./replies.ts";
import { isSigned } from "./signature.ts";

const readEvent = jsonReader(Type.Object({ data: Type.Object({ event_type: Type.String() }) }));

export function readCallback(callback: Callback, key: KeyObject, nowMs: number): CallbackReading {
  if (!isSigned(callback, key, nowMs)) return { kind: "forged" };

  switch (readEvent(callback.body)?.data.event_type) {
    case undefined:
      return { kind: "malformed", reason: "The body is not a version 2 event." };
    case "message.sent":
    case "message.finalized":
      return readReceipt(callback);
    case "message.received":
      return readReply(callback.body);
    default:
      return { kind: "verified" };
  }
}
