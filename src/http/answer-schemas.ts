// The building blocks of answers' schemas. The reference and the client's types are made from
// them, and the tests hold every answer to them. The server does not check its own answers.
import Type, { type TProperties, type TSchema } from "typebox";

export const { Optional: sometimes, Array: listOf, Object: fields } = Type;

export const string = Type.String();
export const integer = Type.Integer();
export const boolean = Type.Boolean();
export const time = Type.String({ format: "date-time" });
export const strings = listOf(string);

export const word = (...values: string[]) => Type.String({ enum: values });

export const upperCase = (values: readonly string[]) =>
  word(...values.map((value) => value.toUpperCase()));

export const orNull = (schema: TSchema) => Type.Union([schema, Type.Null()]);

/** It becomes a component of the reference, and a type of the client. */
export const named = (title: string, properties: TProperties) => fields(properties, { title });
