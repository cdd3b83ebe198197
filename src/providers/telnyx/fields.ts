// Shapes that recur in Telnyx's answers and events.
import Type, { type Static, type TSchema } from "typebox";

/** Telnyx writes an empty field as null, or leaves it out. */
export const maybe = <Shape extends TSchema>(shape: Shape) =>
  Type.Optional(Type.Union([shape, Type.Null()]));

export const MessageId = Type.String({ pattern: "^[\\w-]{1,64}$" });

export const TelnyxError = Type.Object({
  code: maybe(Type.Union([Type.String(), Type.Integer()])),
  title: maybe(Type.String()),
});

export type TelnyxError = Static<typeof TelnyxError>;
