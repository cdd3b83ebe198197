// Shapes that recur in Telnyx's answers and events.
import Type, { type Static } from "typebox";
import { maybe } from "../wire.ts";

export const MessageId = Type.String({ pattern: "^[\\w-]{1,64}$" });

export const TelnyxError = Type.Object({
  code: maybe(Type.Union([Type.String(), Type.Integer()])),
  title: maybe(Type.String()),
});

export type TelnyxError = Static<typeof TelnyxError>;
