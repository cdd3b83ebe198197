// The building blocks of both APIs' schemas. Each `description` completes "must be …".
import Type, { type TProperties, type TSchema } from "typebox";

/** Says what a field is for, in the reference and the client's types. */
export const explained = <Schema extends TSchema>(purpose: string, schema: Schema) =>
  Type.With(schema, { $comment: purpose });

export const jsonObject = <Properties extends TProperties>(properties: Properties) =>
  Type.Object(properties, { description: "a JSON object" });

export const text = (minLength: number, maxLength: number) =>
  Type.String({
    minLength,
    maxLength,
    description: `a string of ${minLength ? `${minLength} to` : "at most"} ${maxLength} characters`,
  });

/** Many serialisers write null for a field that was never set, so null is let through. */
export const optional = <Value>(types: readonly string[], schema: object) =>
  Type.Optional(Type.Unsafe<Value | null>({ ...schema, type: [...types, "null"] }));

export const optionalText = (minLength: number, maxLength: number) =>
  optional<string>(["string"], text(minLength, maxLength));

export const optionalList = (maxItems: number, items: object, ofWhat: string) =>
  optional<string[]>(["array"], {
    maxItems,
    items,
    description: `an array of at most ${maxItems} ${ofWhat}`,
  });

export const flag = () => optional<boolean>(["boolean"], { description: "true or false" });

export const among = (values: readonly string[]) => ({
  enum: values,
  description: `one of ${values.join(", ")}`,
});

export const queryText = () => Type.Optional(Type.String({ description: "given only once" }));

/** An id from a path that cannot be one of ours becomes one that matches nothing. */
export const pathId = (typed: string): string => (/^\w{1,64}$/.test(typed) ? typed : "");
export const pathNumber = (typed: string): number => (/^\d{1,15}$/.test(typed) ? Number(typed) : 0);

/** A path with one id in it. */
export interface ById {
  Params: { id: string };
}
