// Holds every answer and event that a gateway test sees to the OpenAPI document. A field that it
// does not name is a fault too, so the reference and the client's types cannot fall behind.
import { Ajv2020 } from "ajv/dist/2020.js";

const ajv = new Ajv2020({ strict: false, validateFormats: false });
let routes = [];

export async function loadReference(node) {
  if (routes.length > 0 || !node) return;
  const text = await (await fetch(`${node.url}/openapi.json`)).text();
  const closed = (_, value) =>
    value?.type === "object" && value.properties
      ? { additionalProperties: false, ...value }
      : value;
  const { paths, components } = JSON.parse(text, closed);
  if (routes.length > 0) return;
  ajv.addSchema({ components }, "reference");
  routes = Object.entries(paths)
    .filter(([path]) => !path.startsWith("/admin/"))
    .map(([path, methods]) => [
      new RegExp(`^${path.replace(/\{\w+\}/g, "[^/?]+")}(\\?|$)`),
      methods,
    ]);
}

export function assertDocumented(method, path, status, body) {
  const [operation] = routes.flatMap(
    ([pattern, methods]) => (pattern.test(path) && methods[method.toLowerCase()]) || [],
  );
  if (!operation) return;
  const response = operation.responses[status < 400 ? status : "default"];
  if (!response) throw new Error(`The reference has no ${status} for ${method} ${path}`);
  if (response.content || body)
    assertMatches(response.content["application/json"].schema.$ref, body);
}

export function assertDocumentedEvent(event) {
  if (routes.length > 0)
    assertMatches(`#/components/schemas/${event.org_id ? "Send" : "Inbox"}ApiEvent`, event);
}

function assertMatches(ref, value) {
  const isValid = ajv.getSchema(`reference${ref}`);
  if (!isValid(value))
    throw new Error(`Not as ${ref}: ${JSON.stringify(isValid.errors)} in ${JSON.stringify(value)}`);
}
