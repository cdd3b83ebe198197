// Writes the client's types from the server's OpenAPI document.
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile } from "json-schema-to-typescript";
import { Config } from "../src/cli/config.ts";
import { startGateway } from "../src/cli/gateway.ts";
import { createLogger } from "../src/support/log.ts";

const BANNER = "// Made from the server's schemas by the build. Do not edit.";
const FILES = { "Send API": "send-api.ts", "Inbox API": "inbox-api.ts" };
const FOLDER = join(import.meta.dirname, "../client/src/generated");

using scratch = mkdtempDisposableSync(join(tmpdir(), "sendonce-"));
const gateway = await startGateway({
  database: join(scratch.path, "sendonce.db"),
  config: new Config({}, {}),
  host: "127.0.0.1",
  port: 0,
  log: createLogger("error", process.stderr),
});
const document = await (await fetch(`${gateway.url}/openapi.json`)).json();
await gateway.stop();

mkdirSync(FOLDER, { recursive: true });
for (const [tag, name] of Object.entries(FILES)) {
  const options = {
    additionalProperties: false,
    bannerComment: BANNER,
    ignoreMinAndMaxItems: true,
  };
  const source = await compile(rootOf(document, tag), "Root", options);
  writeFileSync(join(FOLDER, name), source.replace(/export interface Root \{.*?\n\}\n/s, ""));
}

/** One schema that leads to all of an API's bodies, and to the filters of its lists. */
function rootOf({ paths, webhooks, components }, tag) {
  const operations = Object.values({ ...paths, ...webhooks })
    .flatMap(Object.values)
    .filter(({ tags }) => tags.includes(tag));
  const bodies = operations
    .flatMap(({ requestBody, responses }) => [requestBody, ...Object.values(responses)])
    .flatMap((part) => part?.content?.["application/json"].schema ?? []);
  const filters = operations.flatMap(({ operationId: id, parameters }) => {
    const given = parameters.filter(
      ({ in: place, name }) => place === "query" && !/^(page|limit)$/.test(name),
    );
    const properties = Object.fromEntries(given.map(({ name, schema }) => [name, schema]));
    return id?.startsWith("list") && given.length > 0
      ? { title: `${id}Filter`, type: "object", properties }
      : [];
  });
  // The server takes other spellings, but a typed caller is better served by one.
  const strict = JSON.stringify({
    type: "object",
    properties: { ...[...bodies, ...filters] },
    components,
  });
  return JSON.parse(strict.replaceAll('"examples":', '"enum":'));
}
