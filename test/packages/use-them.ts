// Run by scripts/check-packages.sh, in a project that has installed both packages.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InboxClient, SendClient } from "sendonce-client";

const NPX = ["--no", "--", "sendonce"];
const server = spawn("npx", [...NPX, "serve", "--port", "0", "--json", "--log-level", "warn"], {
  detached: true,
  stdio: ["ignore", "pipe", "inherit"],
});
try {
  const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const { url, sandbox } = JSON.parse(line);
  const text = { from: "+15551234567", to: "+15005550101", body: "Hello" };
  assert.equal((await new SendClient({ url, ...sandbox }).send(text)).replayed, true);

  const update = { recipient_email: "ada@example.org", subject: "Your order", body: "It shipped." };
  const { sandbox_link } = await new InboxClient({ url, ...sandbox }).push(update);
  for (const [page, expected] of [
    [sandbox_link, /It shipped/],
    [`${url}/dashboard`, /dashboard\/main\.js/],
    [`${url}/dashboard/main.js`, /Duplicates prevented/],
    [`${url}/dashboard/main.css`, /timeline/],
    [`${url}/docs`, /Send one message/],
    [`${url}/openapi.json`, /"openapi":"3\.1/],
  ]) {
    assert.match(await (await fetch(page)).text(), expected);
  }

  writeFileSync("list.csv", "phone\n+15557654321\n");
  const env = {
    ...process.env,
    SENDONCE_URL: url,
    SENDONCE_ACCESS_KEY_ID: sandbox.accessKeyId,
    SENDONCE_SECRET_ACCESS_KEY: sandbox.secretAccessKey,
  };
  const send = [
    "send",
    "--csv",
    "list.csv",
    "--from",
    text.from,
    "--body",
    "Hi",
    "--key",
    "k",
    "--yes",
  ];
  assert.match(
    execFileSync("npx", [...NPX, ...send], { env, stdio: "pipe" }).toString(),
    /^1 accepted/,
  );
} finally {
  // The whole group that was started, as npx does not pass a signal on.
  process.kill(-server.pid);
  await once(server, "close");
}
