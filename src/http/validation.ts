import { Ajv, type ValidateFunction } from "ajv";
import type { FastifySchemaValidationError } from "fastify";
import type { Static, TObject, TSchema } from "typebox";
import type { AddressGuard } from "../webhooks/address-guard.ts";
import { type ApiError, invalid, UnstorableError } from "./api-error.ts";

/** Nothing is coerced: `"to": 15557654321` is the caller's bug, and they should hear of it. */
const ajv = new Ajv({ allowUnionTypes: true, verbose: true });

/** Compiled at first use, since compiling every route's took a quarter of a start. */
export function validatorOf(schema: object) {
  let compiled: ValidateFunction | undefined;
  function isValid(value: unknown): boolean {
    compiled ??= ajv.compile(schema);
    if (compiled(value)) return true;
    isValid.errors = compiled.errors;
    return false;
  }
  isValid.errors = null as ValidateFunction["errors"];
  return isValid;
}

interface VerboseError extends FastifySchemaValidationError {
  readonly parentSchema?: Readonly<Record<string, unknown>>;
}

/** The field and what is wrong with it. A schema's `description` completes "must be …". */
export function describeSchemaError(error: VerboseError): [path: string, problem: string] {
  const path = error.instancePath
    .slice(1)
    .replace(/\/(\d+)$/, "[$1]")
    .replace("/", ".");
  if (error.keyword === "required") {
    return [`${path && `${path}.`}${error.params.missingProperty}`, "is required"];
  }
  if (error.keyword === "additionalProperties")
    return [String(error.params.additionalProperty), "is not a field here"];
  const expected = error.parentSchema?.description;
  return [path, expected ? `must be ${expected}` : (error.message ?? "is not valid")];
}

/** For what a route validates by itself, such as each item of a batch. */
export function checkerOf<Schema extends TSchema>(schema: Schema) {
  const isValid = validatorOf(schema);
  return (value: unknown): Static<Schema> => {
    if (isValid(value)) return value as Static<Schema>;
    const error = isValid.errors?.[0];
    throw error ? invalid(...describeSchemaError(error)) : invalid("", "is not valid");
  };
}

/** What a key binds of an invalid item. Nested values are left out, as they may be of any depth. */
export function outlineOf(schema: TObject, item: unknown, error: ApiError): unknown {
  const values = Object.keys(schema.properties).map((name) => Object(item)[name]);
  return [error.message, ...values.map((value) => (typeof value === "object" ? null : value))];
}

/** Neither database can hold NUL, and a lone surrogate would be stored as another character. */
export function assertStorable(path: string, text: string): void {
  if (text.includes("\0")) throw invalid(path, "must not contain a NUL character", UnstorableError);
  if (!text.isWellFormed())
    throw invalid(path, "must not contain half of a surrogate pair", UnstorableError);
}

/** For text that goes into a header, where a line break would start another. */
export function assertOneLine(path: string, text: string): void {
  assertStorable(path, text);
  if (/[^\P{Cc}\t]|[\u2028\u2029]/u.test(text)) {
    throw invalid(path, "must not contain a line break or another control character");
  }
}

export function parseWebhookUrl(path: string, typed: string, guard: AddressGuard): string {
  assertStorable(path, typed);
  const fault = guard.faultOf(typed);
  if (fault) throw invalid(path, `must ${fault}`);
  return new URL(typed).href;
}
