// What the adapters share in reading and writing their providers' formats.
import { timingSafeEqual } from "node:crypto";
import Type, { type Static, type TSchema } from "typebox";
import Schema from "typebox/schema";
import type { AttemptRef } from "./provider.ts";

/** Letters, digits, `_` and `-` only, so that it fits any provider's tag, URL or key. */
export const attemptLabel = ({ messageId, number }: AttemptRef): string => `${messageId}-${number}`;

export function parseAttemptLabel(label: string | null | undefined): AttemptRef | undefined {
  const [, messageId, number] = /^(msg_\w{1,60})-(\d{1,9})$/.exec(label ?? "") ?? [];
  return messageId ? { messageId, number: Number(number) } : undefined;
}

/** In constant time. */
export function sameBytes(a: Buffer, b: Buffer): boolean {
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Providers write an empty field as null, or leave it out. */
export const maybe = <Shape extends TSchema>(shape: Shape) =>
  Type.Optional(Type.Union([shape, Type.Null()]));

/** Makes a parser that gives nothing unless its text is JSON of this shape. */
export function jsonReader<Shape extends TSchema>(shape: Shape) {
  const validator = Schema.Compile<TSchema>(shape);
  return (text: string | Buffer | undefined): Static<Shape> | undefined => {
    try {
      const value: unknown = JSON.parse(String(text));
      return validator.Check(value) ? (value as Static<Shape>) : undefined;
    } catch {
      return undefined;
    }
  };
}

export const baseUrlSetting = () =>
  Type.Optional(
    Type.String({ format: "url", pattern: "^https?://", description: "an http or https URL" }),
  );

/** It may go into a header, so it is checked at start-up and not at each send. */
export const secretSetting = () =>
  Type.String({ pattern: "^[\\x21-\\x7e]+$", description: "printable ASCII with no spaces" });
