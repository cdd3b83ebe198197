// The routes and their fields come from the OpenAPI document, so a new one is fuzzed too.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import * as hostile from "../support/hostile.ts";
import { linkIn, startInbox } from "../support/inbox.ts";
import { prepareRequests } from "../support/valid-requests.ts";

const { SEED, RUNS } = hostile;
/** These keep count of refusals, or are SQLite's own. */
const MAY_CHANGE = /^(admin_log|retries|\w+_stats|key_index.*|sqlite_.*)$/;
/** They take no input, and are slow. */
const NOT_FUZZED = /^\/admin\/(backup|doctor|audit)/;

async function contentsOf({ db }) {
  const tables = (await db.run(db.dialect.tables)).filter(({ name }) => !MAY_CHANGE.test(name));
  const rows = [];
  for (const { name } of tables)
    rows.push(
      ...(await db.run({ sql: `select * from ${name}` })).map((row) => name + JSON.stringify(row)),
    );
  return rows.sort();
}

const escaped = (text) => encodeURIComponent(String(text).toWellFormed());

const DESTROYS = /^delete |erase|retract|remove|revoke/;

/** Each route, with the names of its fields. Those that destroy what others need come last. */
function routesIn({ paths, components }) {
  const resolve = (schema) => components.schemas[schema?.$ref?.split("/").at(-1)] ?? schema ?? {};
  const routes = Object.entries(paths).flatMap(([pattern, methods]) =>
    Object.entries(methods).map(([method, { parameters, requestBody }]) => {
      const { properties = {}, required = [] } = resolve(
        requestBody?.content["application/json"].schema,
      );
      const inQuery = parameters.filter((parameter) => parameter.in === "query");
      return {
        method,
        pattern,
        hasBody: requestBody !== undefined,
        names: [...Object.keys(properties), ...inQuery.map(({ name }) => name)],
        required: [...required, ...inQuery.flatMap(({ name, required }) => (required ? name : []))],
      };
    }),
  );
  const rank = ({ method, pattern }) =>
    Number(DESTROYS.test(`${method} ${pattern}`)) + Number(/erase/.test(pattern));
  return routes
    .filter(({ pattern }) => !NOT_FUZZED.test(pattern))
    .sort((a, b) => rank(a) - rank(b));
}

const queryOf = (fields) =>
  Object.entries(fields)
    .map(
      ([name, value]) =>
        `${name}=${escaped(typeof value === "string" ? value : JSON.stringify(value))}`,
    )
    .join("&");

test(`no input to any route gives a 5xx, and one that is refused changes nothing (seed ${SEED})`, async () => {
  const started = await startInbox({ nodeCount: 1 });
  const { system, acme } = started;
  const { admin, ids, usual, always } = await prepareRequests(started);

  async function call({ method, pattern, hasBody }, [fields, id], key) {
    const path = pattern.replace(
      /([\w-]+)\/\{\w+\}/g,
      (_, noun) => `${noun}/${escaped(id ?? ids[noun])}`,
    );
    const url = hasBody ? path : `${path}?${queryOf(fields)}`;
    const secret = pattern.startsWith("/admin/") ? admin.token : acme.credential.secretAccessKey;
    const answer = await acme.request(method.toUpperCase(), url, hasBody ? fields : undefined, {
      headers: { authorization: `Bearer ${secret}` },
      // The send API stores a refusal under its key, which is a change that it promises.
      key: pattern.startsWith("/api/") ? key : undefined,
    });
    if (answer.status >= 500)
      expect.fail(
        `${method} ${url} ${JSON.stringify(fields)}: ${answer.text}\n${system.logLines.at(-1)}`,
      );
    return answer;
  }

  const neverWorked = [];
  for (const route of routesIn((await acme.get("/openapi.json")).body)) {
    const { pattern, names, required } = route;
    const base = {
      ...Object.fromEntries(required.map((name) => [name, usual[name]])),
      ...(names.length > 0 && always[pattern]),
    };
    const { status, text } = await call(route, [base, null], "valid");
    if (status >= 400 && !text.includes("Only PostgreSQL has"))
      neverWorked.push(`${route.method} ${pattern}: ${text}`);

    const withOneOdd = (name) =>
      hostile.mutated(base[name] ?? usual[name]).map((value) => ({ ...base, [name]: value }));
    const fields =
      names.length > 0 ? fc.constantFrom(...names).chain(withOneOdd) : fc.constant(base);
    // The client would resolve dots itself, and call another route.
    const oddId = hostile.text.filter((text) => !/^\.\.?$/.test(text));
    const id = fc.oneof(oddId, {
      arbitrary: fc.constant(null),
      weight: names.length > 0 ? 5 : 0,
    });
    const numRuns = names.length > 0 || pattern.includes("{") ? RUNS + 3 * names.length : 1;
    const inputs = await fc.sample(fc.tuple(fields, id), { seed: SEED, numRuns });

    // Those that were refused are tried again, until a round is all refusals and can be judged.
    for (let round = [...inputs.entries()]; round.length > 0;) {
      await system.drain();
      const before = await contentsOf(system);
      const refused = [];
      for (const [index, input] of round)
        if ((await call(route, input, `k${index}`)).status >= 400) refused.push([index, input]);
      if (refused.length === round.length) {
        expect([pattern, await contentsOf(system)]).toEqual([pattern, before]);
        break;
      }
      round = refused;
    }
  }
  expect(neverWorked).toEqual([]);
});

test(`no request to a page, a callback or the sign-in gives a 5xx, or changes anything without its link (seed ${SEED})`, async () => {
  const { system, acme, mail, nudge } = await startInbox({ nodeCount: 1 });
  const { id } = await nudge();
  const token = linkIn(mail.calls[0]).split("/").at(-1);
  const others = system.nodes[0].routes
    .map((route) => route.split(" "))
    .filter(([, path]) => /^\/(inbox|callbacks|signup|admin\/session)/.test(path));
  const before = await contentsOf(system);
  for (const [method, pattern] of others) {
    const inputs = fc.tuple(
      hostile.spliced(token),
      hostile.spliced(id),
      hostile.value,
      fc.constantFrom("main", "whatsapp", "mail"),
    );
    for (const [odd, update, body, provider] of await fc.sample(inputs, {
      seed: SEED,
      numRuns: RUNS,
    })) {
      // A GET may have the true link, as none changes anything.
      const path = pattern
        .replace(":provider", provider)
        .replace(/:\w+/, method === "GET" ? token : escaped(`${odd}-`));
      const query = `?update=${escaped(update)}&before=${escaped(update)}&attempt=${escaped(odd)}`;
      const headers = { "x-sendonce-dashboard": "1", cookie: escaped(odd) };
      const { status } = await acme.request(
        method,
        path + query,
        method === "POST" ? JSON.stringify(body) : undefined,
        { headers },
      );
      expect([method, path + query, status < 500]).toEqual([method, path + query, true]);
    }
  }
  expect(await contentsOf(system)).toEqual(before);

  for (const [, pattern] of others.filter(
    ([method, path]) => method === "POST" && path.includes(":token"),
  )) {
    for (const odd of await fc.sample(hostile.spliced(id), { seed: SEED, numRuns: RUNS })) {
      const path = `${pattern.replace(":token", token)}?update=${escaped(odd)}`;
      expect([path, (await acme.post(path, JSON.stringify(odd))).status < 500]).toEqual([
        path,
        true,
      ]);
    }
  }
});
