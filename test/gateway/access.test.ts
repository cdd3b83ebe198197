// The routes come from the router, so one that is added later is walked too.
import { expect, test } from "vitest";
import { PERMISSIONS } from "../../src/accounts/permissions.ts";
import { adminOf } from "../support/admin.ts";
import { Client, RECIPIENT } from "../support/client.ts";
import { HOUR, MINUTE } from "../support/helpers.ts";
import { ADA, InboxClient, PHONE, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";

/** These take no credential. Callbacks are signed by the provider, and inbox pages by their link. */
const OPEN =
  /^\/($|dashboard|admin\/session|healthz|readyz|docs|openapi.json|signup|callbacks\/|inbox\/)/;
const ADMIN = /^\/(admin\/|metrics)/;
/** Valid wherever an id is looked up, so that no route is turned back before that. */
const BODY = { code: "000000", name: "Stolen", messagingProfileId: null, phone: "+37255550199" };

function routesOf(system) {
  const all = system.nodes[0].routes
    .map((route) => route.split(" "))
    .filter(([method]) => method !== "HEAD");
  return {
    api: all.filter(([, path]) => !OPEN.test(path) && !ADMIN.test(path)),
    admin: all.filter(([, path]) => ADMIN.test(path) && !OPEN.test(path)),
  };
}

/** It shows the secret in both APIs' ways. */
function callerOf(credential, { nodes }) {
  const client = new Client(credential, nodes);
  const headers = credential.secretAccessKey
    ? { authorization: `Bearer ${credential.secretAccessKey}` }
    : {};
  let keys = 0;
  return (method, path) =>
    client.request(method, path, method === "GET" ? undefined : BODY, {
      headers,
      key: `k${keys++}`,
    });
}

const filled = (path) => path.replace(":email", ADA).replace(/:\w+/g, "1");

test("no route but the open ones answers without its own kind of credential", async () => {
  const { system, acme } = await startInbox();
  const { api, admin } = routesOf(system);
  const { token } = await adminOf(system);
  expect([api.length > 40, admin.length > 30]).toEqual([true, true]);
  for (const [routes, credential] of [
    [[...api, ...admin], {}],
    [api, { accessKeyId: acme.credential.accessKeyId, secretAccessKey: token }],
    [admin, acme.credential],
  ]) {
    const call = callerOf(credential, system);
    for (const [method, path] of routes)
      expect([path, (await call(method, filled(path))).status]).toEqual([path, 401]);
  }
  const reader = callerOf(
    { secretAccessKey: (await adminOf(system, { readOnly: true })).token },
    system,
  );
  for (const [method, path] of admin) {
    expect([path, (await reader(method, path)).status === 403]).toEqual([path, method === "POST"]);
  }
});

test("each route is refused for the lack of exactly one permission, and each permission guards a route", async () => {
  const { system } = await startInbox();
  const admin = await adminOf(system);
  const { api } = routesOf(system);
  const guards = Object.fromEntries(api.map((route) => [route.join(" "), []]));
  for (const missing of PERMISSIONS) {
    const permissions = PERMISSIONS.filter((permission) => permission !== missing);
    const call = callerOf(
      await admin.do("credential create", { account: "acme", permissions }),
      system,
    );
    await Promise.all(
      api.map(async ([method, path]) => {
        const { status, text } = await call(method, filled(path));
        if (status === 403 && text.includes(missing)) guards[`${method} ${path}`].push(missing);
      }),
    );
  }
  expect(Object.entries(guards).filter(([, found]) => found.length !== 1)).toEqual([]);
  expect(new Set(Object.values(guards).flat())).toEqual(new Set(PERMISSIONS));
  const readsThatWrite = Object.entries(guards).filter(
    ([route, [guard]]) => route.startsWith("GET") !== guard.endsWith(".read"),
  );
  expect(readsThatWrite).toEqual([]);
  expect(guards).toMatchObject({
    "POST /messaging/send": ["messages.send"],
    "POST /email/send": ["email.send"],
    "POST /twofa/verifications": ["twofa.create"],
    "POST /twofa/verifications/:id/check": ["twofa.check"],
    "POST /api/v1/messages": ["messages.send"],
    "POST /api/v1/recipients/:email/erase": ["recipients.erase"],
  });
});

test("another account's ids get 404 on every route, and change nothing", async () => {
  const { system, acme, api } = await startInbox();
  const hook = await subscribe(acme);
  await acme.accept();
  await system.drain();
  await acme.set({ paused: true });
  const created = async (path, body) => (await acme.post(path, body)).body;
  const ids = {
    "/messaging/sends": await acme.accept(),
    "/twofa/verifications": (
      await created("/twofa/verifications", { channel: "SMS", to: RECIPIENT })
    ).verificationId,
    "/twofa/templates": (
      await created("/twofa/templates", { channel: "SMS", name: "T", body: "{{code}}" })
    ).id,
    "/phone-numbers": (await acme.get("/phone-numbers")).body.numbers[0].id,
    "/messaging-profiles": (await created("/messaging-profiles", { name: "P" })).id,
    "/webhooks": hook.id,
    "/api/v1/messages": (await api.push({ recipient_phone: PHONE })).id,
    "/api/v1/keys": (await api.do("/keys")).id,
    "/api/v1/webhook-endpoints": (await api.subscribe()).id,
  };
  const theirs = (path) =>
    path
      .replace(/(.*)\/:id/, (_, base) => `${base}/${ids[base] ?? expect.unreachable(base)}`)
      .replace(":eventId", hook.events[0].id)
      .replace(":email", ADA);
  const routes = routesOf(system).api;
  const owner = callerOf(acme.credential, system);
  const reads = routes.filter(([method]) => method === "GET").map(([, path]) => theirs(path));
  const everything = () =>
    Promise.all(
      reads.map(async (path) => (await owner("GET", path)).text.replace(/"requestId":"\w+"/, "")),
    );
  const before = await everything();

  const rival = callerOf(
    (await system.account({ name: "rival", sender: "+14155550199" })).credential,
    system,
  );
  for (const [method, path] of routes) {
    const { status, text } = await rival(method, theirs(path));
    if (path.includes(":id")) expect([method, path, status]).toEqual([method, path, 404]);
    for (const id of Object.values(ids).filter((id) => typeof id === "string"))
      expect(text).not.toContain(id);
  }
  expect(await everything()).toEqual(before);
  for (const [method, path] of routes.filter(([method]) => method === "GET")) {
    expect([path, (await owner(method, theirs(path))).status]).not.toEqual([path, 404]);
  }
});

test("a minted key never has more than its minter, and cannot revoke one that has", async () => {
  const { system, acme } = await startInbox();
  const permissions = ["messages.read", "messaging_profiles.write", "keys.write"];
  const credential = await (await adminOf(system)).do("credential create", {
    account: "acme",
    permissions,
  });
  const narrow = new InboxClient(credential.secretAccessKey, system.nodes);
  const heir = await narrow.do("/keys", { detach: true });
  expect(heir.permissions).toEqual(permissions);
  expect((await new InboxClient(heir.key, system.nodes).post("/messages", {})).status).toBe(403);
  expect((await narrow.do("/keys", { permissions: [] })).permissions).toEqual([]);
  expect((await narrow.post("/keys", { permissions: ["messages.send"] })).status).toBe(403);
  expect((await narrow.request("DELETE", `/keys/${acme.credential.accessKeyId}`)).status).toBe(403);
  const profile = await new Client(credential, system.nodes).post("/messaging-profiles", {
    name: "P",
    webhookUrl: "http://127.0.0.1:1/",
  });
  expect(profile.body.message).toContain("webhooks.write");
});

test("a rotated credential works through its grace, and its successor takes over its heirs", async () => {
  const { system, acme, api } = await startInbox();
  const admin = await adminOf(system);
  const heir = new InboxClient((await api.do("/keys")).key, system.nodes);
  await acme.setLimits({ credentials: 1 });
  const { accessKeyId } = acme.credential;
  const successor = new Client(await admin.do("credential rotate", { accessKeyId }), system.nodes);
  expect((await admin.call("credential rotate", { accessKeyId })).status).toBe(400);
  const statuses = async () => [
    (await acme.send()).status,
    (await acme.get("/webhooks")).status,
    (await successor.send()).status,
    (await heir.request("GET", "/credits")).status,
  ];
  system.advance(HOUR - 5 * MINUTE);
  expect(await statuses()).toEqual([202, 200, 202, 200]);
  system.advance(5 * MINUTE);
  expect(await statuses()).toEqual([401, 401, 202, 200]);
  await admin.do("credential revoke", { accessKeyId: successor.credential.accessKeyId });
  expect(await statuses()).toEqual([401, 401, 401, 401]);
});
