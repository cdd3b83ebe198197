import type { Static, TSchema } from "typebox";
import Schema from "typebox/schema";

/**
 * Makes a reader that gives those items of a list that have this shape. Meta batches unrelated
 * events, so refusing a callback for one odd item would lose all the others.
 */
export function itemsOf<Shape extends TSchema>(shape: Shape) {
  const validator = Schema.Compile<TSchema>(shape);
  return (list: unknown): Static<Shape>[] =>
    Array.isArray(list) ? (list.filter((item) => validator.Check(item)) as Static<Shape>[]) : [];
}

/** What lies at this path, if anything does. */
export function valueAt(value: unknown, ...path: readonly string[]): unknown {
  return path.reduce((parent, name) => (parent as Record<string, unknown> | null)?.[name], value);
}
