// The OpenAPI document as one page, with no script and no outside asset.
import { type Html, html } from "../../support/html.ts";
import { COMPONENTS, type Schema } from "./components.ts";
import type { OpenApi, Operation } from "./openapi.ts";
import { STYLE } from "./style.ts";

const CREDENTIALS: Readonly<Record<string, string>> = {
  "Send API": "Send the headers `x-access-key-id` and `x-secret-access-key`.",
  "Inbox API": "Send `Authorization: Bearer` and a credential's secret.",
  "Admin API": "Send `Authorization: Bearer` and an admin token.",
};

type Field = readonly [name: string, schema: Schema, note: string | false | undefined];

export function renderReference(document: OpenApi): string {
  const { info, tags, paths, webhooks, components } = document;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  const apis = tags.map((tag) => ({
    ...tag,
    routes: routes.filter((route) => route.tags.includes(tag.name)),
    webhook: Object.values(webhooks).find(({ post }) => post.tags.includes(tag.name))?.post,
  }));
  const resolve = (schema: Schema) => components.schemas[nameOf(schema) ?? ""] ?? schema;

  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${info.title} API reference</title>
<link rel="icon" href="data:,">
<style>${{ markup: STYLE }}</style>
<nav aria-label="Routes">${apis.map(
    ({ name, routes }) =>
      html`<details><summary>${name}</summary>${routes.map(
        ({ operationId, summary }) => html`<a href="#${operationId}">${summary}</a>`,
      )}</details>`,
  )}<a href="#types">Types</a></nav>
<main>
<h1>${info.title} API reference</h1>
<p>${info.description} This is version ${info.version}, also as <a href="openapi.json">OpenAPI 3.1</a>.</p>
${apis.map(({ name, description, routes, webhook }) => {
  const error = routes[0]?.responses.default;
  return html`<h2>${name}</h2>
<p>${prose(description)} ${prose(CREDENTIALS[name])}</p>
<p>An error is a ${typeOf(bodyOf(error))}. ${webhook && prose(error?.description)}</p>
${webhook && html`<p>Webhooks get a ${typeOf(bodyOf(webhook.requestBody))} at least once. ${webhook.parameters.map(({ name, description }) => prose(`\`${name}\` holds ${description}`))}</p>`}
${routes.map((route) => routeOf(route, resolve))}`;
})}
<h2 id="types">Types</h2>
${Object.entries(components.schemas)
  .sort(([a], [b]) => a.localeCompare(b))
  .map(
    ([name, schema]) =>
      html`<section id="type-${name}"><h3>${name}</h3>${list(fieldsOf(schema))}</section>`,
  )}
</main>
</html>`.markup;
}

function routeOf(
  route: Operation & { path: string; method: string },
  resolve: (schema: Schema) => Schema,
): Html {
  const { operationId, summary, description, method, path, parameters, requestBody } = route;
  const [status, success] = Object.entries(route.responses)[0] ?? [];
  const given = parameters
    .filter((parameter) => parameter.in !== "path")
    .map(
      ({ name, schema, required, in: place }): Field => [
        name,
        schema,
        `${required ? "required " : ""}${place}`,
      ],
    );
  const answer = bodyOf(success);
  return html`<section id="${operationId}">
<h3>${summary}</h3>
<p class="route"><b class="${method}">${method.toUpperCase()}</b> <code>${path}</code></p>
${list([...given, ...fieldsOf(resolve(bodyOf(requestBody)))])}
<p>Answers ${status}${answer.$ref && html` with ${typeOf(answer)}`}. ${prose(description)}</p>
</section>`;
}

const bodyOf = (part: { content?: { "application/json": { schema: Schema } } } | undefined) =>
  part?.content?.["application/json"].schema ?? {};

const nameOf = ({ $ref }: Schema) => $ref?.slice(COMPONENTS.length);

function fieldsOf({ properties = {}, required, items, anyOf }: Schema, prefix = ""): Field[] {
  if (items) return fieldsOf(items, prefix.replace(/\.$/, "[]."));
  if (anyOf) return anyOf.flatMap((option) => fieldsOf(option, prefix));
  return Object.entries(properties).flatMap(([name, schema]) => [
    [prefix + name, schema, required?.includes(name) && "required"] as const,
    ...fieldsOf(schema, `${prefix}${name}.`),
  ]);
}

function list(fields: readonly Field[]): Html | false {
  const rows = fields.map(
    ([name, schema, note]) =>
      html`<div><dt><code>${name}</code> <small>${note}</small></dt><dd><span>${typeOf(schema)}</span> ${prose(schema.description)}</dd></div>`,
  );
  return rows.length > 0 && html`<dl>${rows}</dl>`;
}

function typeOf(schema: Schema): Html {
  const name = nameOf(schema);
  if (name) return html`<a href="#type-${name}">${name}</a>`;
  const values = schema.enum ?? schema.examples;
  const options =
    schema.anyOf?.map(typeOf) ??
    values?.map((value) => html`${JSON.stringify(value)}`) ??
    [schema.format ?? schema.type ?? "any"]
      .flat()
      .map((type) =>
        type === "array" && schema.items ? html`array of ${typeOf(schema.items)}` : type,
      );
  return html`${options.map((option, index) => [index > 0 && " | ", option])}`;
}

/** Descriptions use one piece of Markdown: backticks around code. */
const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
