import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { FakeSmtp } from "../fakes/smtp.ts";
import { FakeTelegram } from "../fakes/telegram.ts";
import { FakeTelnyx } from "../fakes/telnyx.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";
import { adminOf } from "../support/admin.ts";
import { MINUTE, times } from "../support/helpers.ts";
import { BY_SMS, DELAY, PUSH, startInbox } from "../support/inbox.ts";
import { findProgram } from "../support/programs.ts";
import { subscribe } from "../support/receiver.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const promtool = findProgram("promtool");
const ALERTS = new URL("../../deploy/alerts.yaml", import.meta.url);

const valuesIn = (text) =>
  Object.fromEntries(
    [...text.matchAll(/^sendonce_(.+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );

test("metrics show an outage, and hold all that the example alerts ask for", async () => {
  const { system, acme, twilio } = await startWithAccount({
    nodeCount: 1,
    main: { concurrency: 1 },
    plan: "scale",
    micros: 1_000_000,
  });
  const admin = await adminOf(system, { readOnly: true });
  const hook = await subscribe(acme);
  hook.respond = (response) => response.writeHead(500).end();
  twilio.always((call) => call.hangUp());
  await Promise.all(times(2, () => acme.accept({}, { key: "k" })));
  await system.drain();
  await acme.set({ paused: true });
  await acme.accept();
  await system.pass(20 * MINUTE);

  const text = await (await admin.fetch("/metrics")).text();
  const values = valuesIn(text);
  expect(values).toMatchObject({
    unknown_messages: 1,
    queued_messages: 1,
    replays_total: 1,
    held: 0,
    database_up: 1,
    'circuit_open{provider="main"}': 1,
    'circuit_open{provider="spare"}': 0,
    'low_balance{account="acme"}': 1,
    'provider_call_seconds_count{provider="main",outcome="unknown"}': 1,
    'http_request_seconds_count{method="POST",route="/messaging/send",status="202"}': 3,
  });
  expect(values.oldest_queued_seconds).toBeGreaterThanOrEqual(1200);
  expect(
    values[`webhook_failing_seconds{account="acme",endpoint="${hook.id}"}`],
  ).toBeGreaterThanOrEqual(1200);
  for (const name of readFileSync(ALERTS, "utf8").match(/sendonce_\w+/g))
    expect(text).toContain(`\n${name}`);
  if (promtool) execFileSync(promtool, ["check", "metrics"], { input: text });
});

test("the log follows a request to its provider call", async () => {
  const { system, acme, api } = await startInbox();
  const answers = [
    await acme.send(),
    await api.post("/messages", { ...PUSH, ...BY_SMS }),
    await acme.post("/twofa/verifications", { channel: "SMS", to: "+15557650000" }),
  ];
  await system.pass(DELAY);
  const lines = system.logLines
    .map((line) => JSON.parse(line))
    .filter(({ level }) => level === "info");
  const calls = answers.map(({ headers }) => {
    const { ids } = lines.find(({ requestId }) => requestId === headers["x-request-id"]);
    return lines
      .filter(({ messageId, updateId }) => ids.includes(messageId) || ids.includes(updateId))
      .map(({ provider, outcome }) => `${provider} ${outcome}`)
      .sort();
  });
  expect(calls).toEqual([["main accepted"], ["mail accepted", "main accepted"], ["main accepted"]]);
});

test("doctor checks each provider's login and the public URL, and sends nothing", async () => {
  const others = {
    smtp: FakeSmtp,
    resend: FakeResend,
    telnyx: FakeTelnyx,
    telegram: FakeTelegram,
    whatsapp: FakeWhatsApp,
  };
  const { system } = await startWithAccount({ others, publicUrl: undefined });
  const fakes = ["main", ...Object.keys(others)].map((name) => system[name]);
  async function doctor(url) {
    system.writeConfig();
    const { status, stdout } = await system.command("doctor", "--json", "--public-url", url);
    const problems = JSON.parse(stdout).findings.filter((finding) => finding.status === "problem");
    expect(status).toBe(problems.length > 0 ? 1 : 0);
    return problems.map(({ check }) => check).filter((check) => check !== "durability");
  }
  expect(await doctor(system.nodes[0].url)).toEqual([]);
  const [{ fsync }] = onPostgres ? await system.database.sql("show fsync") : [{ fsync: "on" }];
  const { findings } = await (await adminOf(system)).do("doctor");
  expect(findings.find(({ check }) => check === "durability").status).toBe(
    fsync === "on" ? "ok" : "problem",
  );

  for (const settings of Object.values(system.config.providers)) {
    for (const secret of ["authToken", "apiKey", "accessToken", "botToken", "password"])
      settings[secret] &&= `${settings[secret].slice(0, -1)}Z`;
  }
  const names = Object.keys(system.config.providers).map((name) => `providers.${name}`);
  expect(await doctor(system.main.baseUrl)).toEqual([...names, "public URL"]);
  delete system.config.providers.main.authToken;
  expect(await doctor(system.nodes[0].url)).toEqual(["configuration"]);
  expect(fakes.flatMap((fake) => fake.calls)).toEqual([]);
});
