import type { Static, TObject, TSchema } from "typebox";
import Value from "typebox/value";
import { InputError } from "../support/input-error.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A section of the configuration. One with nothing under it is empty. */
export function readSection(path: string, section: unknown): Record<string, unknown> {
  if (section === undefined || section === "") return {};
  if (typeof section === "object" && !Array.isArray(section)) return { ...section };
  throw new InputError(`${path} must be a list of "name: value" lines.`);
}

export function refuseUnknown(prefix: string, section: object, known: readonly string[]): void {
  const unknown = Object.keys(section).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  // With no space after its colon, "name:value" is read as one name, and the value may be a secret.
  const [name] = /^[\w-]*/.exec(unknown) ?? [];
  if (name !== unknown)
    throw new InputError(`${prefix}${name} must be followed by a colon and a space.`);
  throw new InputError(`${prefix}${unknown} is not a setting. These are: ${known.join(", ")}.`);
}

/** Fills in `${VARIABLES}` and checks each setting. Errors name the setting, never its value. */
export function readSettings<Schema extends TObject>(
  path: string,
  schema: Schema,
  section: Readonly<Record<string, unknown>>,
  env: Environment,
): Static<Schema> {
  const settings: Record<string, unknown> = {};
  for (const [name, property] of Object.entries<TSchema>(schema.properties)) {
    const setting = `${path}.${name}`;
    const written = section[name];
    if (written === undefined) {
      if (schema.required?.includes(name)) throw new InputError(`${setting} is missing.`);
      continue;
    }
    const { type, description } = property as { type?: string; description?: string };
    const read = (item: unknown) =>
      typeof item === "string" ? expand(setting, item, env).trim() : item;
    let value = Array.isArray(written) ? written.map(read) : read(written);
    if (typeof value === "string" && value !== "") {
      if (type === "integer" || type === "number") value = Number(value);
      else if (type === "array") value = value.split(/\s*,\s*/);
    }
    if (!Value.Check(property, value)) throw new InputError(`${setting} must be ${description}.`);
    settings[name] = value;
  }
  return settings as Static<Schema>;
}

function expand(setting: string, text: string, env: Environment): string {
  return text.replace(/\$\{(\w+)\}/g, (_, variable: string) => {
    const value = env[variable];
    if (value) return value;
    throw new InputError(
      `${setting} needs the environment variable ${variable}, which is not set.`,
    );
  });
}
