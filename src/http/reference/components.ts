/** As much of JSON Schema as the routes use. */
export interface Schema {
  title?: string;
  description?: string;
  $comment?: string;
  $ref?: string;
  type?: string | string[];
  nullable?: boolean;
  format?: string;
  pattern?: string;
  enum?: unknown[];
  examples?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  propertyNames?: Schema;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

export const COMPONENTS = "#/components/schemas/";

/** The validator's messages need these, and a reader can see them from the type. */
const OBVIOUS = /^(a string|a JSON object|true or false|given only once|one of .*)$/;

/** Gathers the schemas that have a title, and rewords each for a reader. */
export class Components {
  readonly schemas: Record<string, Schema> = {};
  readonly #titles = new Map<object, string>();

  /** Names a schema that has no title. One that several routes share keeps its first name. */
  publishAs(title: string, schema: object): Schema {
    this.#titles.getOrInsert(schema, title);
    return this.publish(schema);
  }

  publish(source: object): Schema {
    const {
      title = this.#titles.get(source),
      description,
      $comment,
      nullable,
      ...rest
    }: Schema = source;
    const rule =
      description && !rest.examples && !OBVIOUS.test(description) && `Must be ${description}`;
    const { type, anyOf, items, properties, propertyNames, additionalProperties: others } = rest;
    const schema: Schema = {
      ...rest,
      description:
        [$comment, rule].flatMap((part) => (part ? `${part}.` : [])).join(" ") || undefined,
      type: nullable && type ? [type, "null"].flat() : type,
      anyOf: anyOf?.map((option) => this.publish(option)),
      items: items && this.publish(items),
      properties:
        properties &&
        Object.fromEntries(
          Object.entries(properties).map(([name, field]) => [name, this.publish(field)]),
        ),
      propertyNames: propertyNames && this.publish(propertyNames),
      additionalProperties: typeof others === "object" ? this.publish(others) : others,
    };
    if (!title) return schema;
    this.schemas[title] = schema;
    return { $ref: COMPONENTS + title };
  }
}
