import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { accessibilityFaults, hasBrowser, startBrowser } from "../support/browser.ts";
import { TEXT } from "../support/client.ts";
import { assertDocumented } from "../support/reference.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

test("the OpenAPI document has every route of the three APIs, with schemas that compile", async () => {
  const { system, acme } = await startWithAccount();
  const { body: document, text } = await acme.get("/openapi.json");
  const documented = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ":$1")}`,
    ),
  );
  const NOT_API =
    /^HEAD | \/($|dashboard|admin\/session|healthz|readyz|metrics|signup|docs|openapi.json|callbacks\/|inbox\/)/;
  expect(documented.toSorted()).toEqual(
    system.nodes[0].routes.filter((route) => !NOT_API.test(route)).sort(),
  );

  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, "api");
  for (const [ref] of text.matchAll(/#\/components\/schemas\/\w+/g))
    expect(ajv.getSchema(`api${ref}`)).toBeDefined();
  const isSend = ajv.getSchema("api#/components/schemas/SendRequest");
  expect([isSend(TEXT), isSend({ ...TEXT, to: 5 })]).toEqual([true, false]);
});

test("the suite's check of answers fails on a field that is missing or undocumented", async () => {
  const { acme } = await startWithAccount();
  const { body } = await acme.send();
  for (const wrong of [
    { ...body, to: undefined },
    { ...body, extra: 1 },
  ])
    expect(() => assertDocumented("POST", "/messaging/send", 202, wrong)).toThrow("Receipt");
});

test.runIf(hasBrowser && !onPostgres)(
  "/docs is one accessible request, whose links all lead somewhere",
  async () => {
    const { system } = await startWithAccount();
    const browser = await startBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
    const noise = [];
    page
      .on("request", (request) => noise.push(request.url()))
      .on("console", (line) => noise.push(line.text()));
    await page.goto(`${system.nodes[0].url}/docs`);
    expect(noise).toEqual([page.url()]);
    expect(await page.locator("#send").innerText()).toMatch(
      /POST \/messaging\/send[\s\S]*Idempotency-Key[\s\S]*ttlSeconds/,
    );
    const { dead, isTooWide } = await page.evaluate(() => ({
      dead: [...document.querySelectorAll("a[href^='#']")]
        .map(({ hash }) => hash)
        .filter((hash) => !document.querySelector(hash)),
      isTooWide: document.documentElement.scrollWidth > innerWidth,
    }));
    expect([dead, isTooWide]).toEqual([[], false]);
    expect(await accessibilityFaults(page)).toEqual([]);
  },
);
