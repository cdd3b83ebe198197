// The routes and their fields come from the OpenAPI document, so a new one is fuzzed too.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { EMAIL, RECIPIENT, TEXT } from "../support/client.ts";
import * as hostile from "../support/hostile.ts";
import { ADA, BY_WHATSAPP, linkIn, PHONE, PUSH, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";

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

test(`no input to any route gives a 5xx, and one that is refused changes nothing (seed ${SEED})`, async () => {
  const { system, acme, api } = await startInbox({ nodeCount: 1 });
  const [admin, hook] = [await adminOf(system), await subscribe(acme)];
  await system.account({ name: "target", sender: "+14155550199" });
  for (const name of ["main", "spare", "mail", "whatsapp"])
    await admin.do("provider pause", { name });
  const created = async (path, body) => (await acme.post(path, body)).body;
  const ids = {
    sends: await acme.accept(),
    verifications: (await created("/twofa/verifications", { channel: "SMS", to: RECIPIENT }))
      .verificationId,
    templates: (await created("/twofa/templates", { channel: "SMS", name: "T", body: "{{code}}" }))
      .id,
    "messaging-profiles": (await created("/messaging-profiles", { name: "P" })).id,
    "phone-numbers": 1,
    webhooks: hook.id,
    messages: (await api.push()).id,
    recipients: ADA,
  };
  /** What gets each field past the first checks, so that the fuzzed one reaches the last. */
  const usual = {
    ...{
      ...TEXT,
      ...PUSH,
      ...BY_WHATSAPP,
      text: "Hi",
      messages: [TEXT],
      items: [PUSH],
      phone: PHONE,
      code: "123456",
    },
    ...{
      url: hook.url,
      events: ["message.sent"],
      name: "main",
      channel: "sms",
      idempotencyKey: "k",
      tags: { a: "b" },
    },
    ...{
      account: "target",
      address: RECIPIENT,
      amountMicros: 1,
      key: "k",
      kind: "brand",
      providers: ["main"],
      id: hook.id,
    },
    ...{ verdict: "sent", csv: RECIPIENT, accessKeyId: "ak_1", synchronous: false },
  };

  const { paths, components } = (await acme.get("/openapi.json")).body;
  const resolve = (schema) => components.schemas[schema?.$ref?.split("/").at(-1)] ?? schema ?? {};
  const statuses = new Set();
  for (const [pattern, methods] of Object.entries(paths).filter(
    ([path]) => !NOT_FUZZED.test(path),
  )) {
    for (const [method, { parameters, requestBody }] of Object.entries(methods)) {
      const { properties = {}, required = [] } = resolve(
        requestBody?.content["application/json"].schema,
      );
      const inQuery = parameters.filter((parameter) => parameter.in === "query");
      const names = [...Object.keys(properties), ...inQuery.map(({ name }) => name)];
      const needed = [
        ...required,
        ...inQuery.flatMap(({ name, required }) => (required ? name : [])),
        "body",
        "name",
      ];
      const base =
        pattern === "/email/send"
          ? EMAIL
          : Object.fromEntries(
              names.flatMap((name) => (needed.includes(name) ? [[name, usual[name]]] : [])),
            );
      const fields =
        names.length === 0
          ? fc.constant(base)
          : fc
              .constantFrom(...names)
              .chain((name) =>
                hostile.mutated(usual[name]).map((value) => ({ ...base, [name]: value })),
              );
      const id = fc.oneof(hostile.text, {
        arbitrary: fc.constant(null),
        weight: names.length > 0 ? 5 : 1,
      });
      const inputs = await fc.sample(fc.tuple(fields, id), {
        seed: SEED,
        numRuns: names.length > 0 ? RUNS + 3 * names.length : 6,
      });

      const call = async ([fields, id], index) => {
        const path = pattern.replace(
          /([\w-]+)\/\{\w+\}/g,
          (_, noun) => `${noun}/${escaped(id ?? ids[noun] ?? "none")}`,
        );
        const query =
          inQuery.length > 0
            ? `?${Object.entries(fields)
                .map(
                  ([name, value]) =>
                    `${name}=${escaped(typeof value === "string" ? value : JSON.stringify(value))}`,
                )
                .join("&")}`
            : "";
        const headers = {
          authorization: `Bearer ${pattern.startsWith("/admin/") ? admin.token : acme.credential.secretAccessKey}`,
        };
        // The send API stores a refusal under its key, which is a change that it promises.
        const key = pattern.startsWith("/api/") ? `k${index}` : undefined;
        const answer = await acme.request(
          method.toUpperCase(),
          path + query,
          requestBody && fields,
          { headers, key },
        );
        statuses.add(answer.status);
        if (answer.status >= 500)
          expect.fail(
            `${method} ${path}${query} ${JSON.stringify(fields)}: ${answer.text}\n${system.logLines.at(-1)}`,
          );
        return answer.status >= 400;
      };
      // Those that were refused are tried again, until a round is all refusals and can be judged.
      for (let round = [...inputs.entries()]; round.length > 0;) {
        await system.drain();
        const before = await contentsOf(system);
        const refused = [];
        for (const entry of round) if (await call(entry[1], entry[0])) refused.push(entry);
        if (refused.length === round.length) {
          expect([pattern, await contentsOf(system)]).toEqual([pattern, before]);
          break;
        }
        round = refused;
      }
    }
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 202, 400, 404, 422]));
});

test(`no request to a page, a callback or the sign-in gives a 5xx or changes anything (seed ${SEED})`, async () => {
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
});
