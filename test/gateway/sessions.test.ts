import { expect, test } from "vitest";
import { adminOf } from "../support/admin.ts";
import { Client } from "../support/client.ts";
import { DAY, HOUR } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const OWN = { "x-sendonce-dashboard": "1", "sec-fetch-site": "same-origin" };

async function signIn({ nodes }, token, headers = OWN) {
  const client = new Client({}, nodes);
  const answer = await client.post("/admin/session", { token }, { headers });
  const cookie = answer.headers["set-cookie"]?.split(";")[0];
  const statusOf = async (method, path, headers = OWN) =>
    (
      await client.request(
        method,
        `/admin/${path}`,
        method === "POST" ? { account: "acme" } : undefined,
        { headers: { cookie, ...headers } },
      )
    ).status;
  return {
    ...answer,
    statusOf,
    read: () => statusOf("GET", "account/list"),
    write: (headers) => statusOf("POST", "account/pause", headers),
  };
}

test("a token is exchanged for a cookie that scripts cannot read, and that every node takes", async () => {
  const { system } = await startWithAccount();
  const admin = await adminOf(system);
  const session = await signIn(system, `Authorization: Bearer ${admin.token} `, {
    ...OWN,
    origin: "https://ops.example.com",
  });
  expect(session.headers["set-cookie"].split("; ").slice(1).sort()).toEqual([
    "HttpOnly",
    "Max-Age=43200",
    "SameSite=Strict",
    "Secure",
  ]);
  expect(session.headers["set-cookie"]).not.toContain(admin.token);
  expect([await session.read(), await session.read(), await session.write()]).toEqual([
    200, 200, 200,
  ]);
  expect((await admin.do("log")).entries[0].actor).toContain(admin.id);
  expect((await signIn(system, "adm_wrong")).status).toBe(401);
});

test("a session ends with its time, a sign-out, or its token", async () => {
  const { system } = await startWithAccount();
  const admin = await adminOf(system);
  const old = await signIn(system, admin.token);
  system.advance(12 * HOUR);
  const [left, revoked] = [await signIn(system, admin.token), await signIn(system, admin.token)];
  await left.statusOf("DELETE", "session");
  expect([await old.read(), await left.read(), await revoked.read()]).toEqual([401, 401, 200]);
  await admin.do("token revoke", { id: admin.id });
  expect(await revoked.read()).toBe(401);
});

test("another site cannot use the cookie, and a read-only one changes nothing", async () => {
  const { system } = await startWithAccount();
  const admin = await adminOf(system);
  const session = await signIn(system, admin.token);
  for (const headers of [
    {},
    { ...OWN, "sec-fetch-site": "same-site" },
    { ...OWN, "sec-fetch-site": "cross-site" },
  ]) {
    expect([
      await session.write(headers),
      (await signIn(system, admin.token, headers)).status,
    ]).toEqual([403, 403]);
  }
  expect(await session.statusOf("GET", "account/list", { "sec-fetch-site": "same-site" })).toBe(
    403,
  );
  const reader = await signIn(system, (await adminOf(system, { readOnly: true })).token);
  expect([await reader.read(), await reader.write()]).toEqual([200, 403]);
  expect((await admin.do("account show", { account: "acme" })).paused).toBe(false);
});

test("only the very first start gives a token, and it lasts a day", async () => {
  const { system } = await startWithAccount();
  const [token, ...others] = system.nodes.flatMap(({ firstToken }) => firstToken ?? []);
  await system.restart();
  expect([others, system.nodes[0].firstToken]).toEqual([[], undefined]);
  system.advance(DAY - HOUR);
  const session = await signIn(system, token);
  expect(await session.write()).toBe(200);
  system.advance(HOUR);
  expect([await session.read(), (await signIn(system, token)).status]).toEqual([401, 401]);
});
