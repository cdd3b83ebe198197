import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { RECIPIENT, SENDER } from "../support/client.ts";
import { PRICE, paidFor, tally, times } from "../support/helpers.ts";
import { startHttpProxy } from "../support/http-proxy.ts";
import { listOf, numberOf, startMailing, textsTo } from "../support/mailing.ts";
import { EXECUTABLE, environment, sendonce } from "../support/processes.ts";

const people = (count) => times(count, (n) => n);
const outcomesOf = (results) => tally(results.map(({ outcome }) => outcome));

test("one message is sent once, however often its command is run", async () => {
  const { cwd, env, save, run, texts } = await startMailing();
  const send = (more = [], changes = {}) =>
    sendonce(["send", "--from", SENDER, "--to", RECIPIENT, "--body", "Hi", "--key", "k", ...more], {
      cwd,
      env: { ...env, ...changes },
    });
  expect((await send()).stdout).toMatch(/^Accepted as msg_/);
  expect((await send()).stdout).toMatch(/^Already accepted/);
  expect(await send(["--body", "Bye"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("another text under this --key"),
  });
  expect((await send([], { SENDONCE_SECRET_ACCESS_KEY: "" })).stderr).toContain(
    "SENDONCE_SECRET_ACCESS_KEY",
  );
  expect((await send(["--key", "k2", "--dry-run"])).status).toBe(1);
  save(`phone,name\n${RECIPIENT},Ada\n`);
  expect((await run("--key", "k")).stdout).toMatch(/^1 already accepted/);
  expect(await texts()).toEqual([`${RECIPIENT} Hi`]);
});

test("a run that is killed three times and rerun gives each row one text", async () => {
  const { system, acme, cwd, env, args, save, run, results, texts } = await startMailing();
  const everyone = people(6500);
  save(listOf(everyone));
  // As a batch is on its way, once it has been accepted unheard, and just after its answer.
  for (const moment of ["before", "unheard", "after"]) {
    const forwarded = [];
    const url = await startHttpProxy(system.nodes, async ({ path, forward, answer }) => {
      const killAt = (now) =>
        path === "/messaging/batch" && now === moment && child.kill("SIGKILL");
      killAt("before");
      const result = await forwarded[forwarded.push(forward()) - 1];
      killAt("unheard");
      answer(result);
      killAt("after");
    });
    const child = spawn(process.execPath, [EXECUTABLE, ...args, "--yes", "--url", url], {
      cwd,
      env: environment(env),
      stdio: "ignore",
    });
    expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
    await Promise.all(forwarded);
  }
  const before = await acme.count();
  expect([before >= 3000, before < 6500]).toEqual([true, true]);

  expect((await run("--yes")).status).toBe(0);
  expect(outcomesOf(results())).toEqual({ already_accepted: before, accepted: 6500 - before });
  expect(await texts()).toEqual(textsTo(everyone));
  expect(await acme.funds()).toEqual(paidFor(6500));
});

test("rows that are added, reordered, respelt or reworded text nobody twice", async () => {
  const { acme, save, run, results, texts } = await startMailing();
  save(listOf([0, 1]));
  // A trial in the sandbox uses up no key.
  await acme.addSender("+14155550101", ["sandbox"]);
  await run("--yes", "--from", "+14155550101");
  await run("--yes");
  const ids = results().map(({ message_id }) => message_id);
  save(listOf([2, 1, 0]).replace(numberOf(1), "001 555 200-0001").replace("Person 0", "Someone"));
  await run("--yes");
  expect(results()).toMatchObject([
    { line: "2", outcome: "accepted" },
    { line: "3", outcome: "already_accepted", message_id: ids[1] },
    { line: "4", outcome: "already_accepted", message_id: ids[0] },
  ]);
  expect((await run("--body", "Bye")).status).toBe(0);
  expect(await texts()).toEqual(textsTo([0, 1, 2]));
});

test("the preview gives recipients, segments and cost, and nothing goes unasked", async () => {
  const { system, acme, cwd, save, run } = await startMailing({ plan: "scale", micros: 2 * PRICE });
  await system.command("opt-out", "add", "acme", numberOf(2));
  save(listOf([0, 1, 2]).replace("Person 1", "ж".repeat(70)));
  const { status, stdout } = await run("--dry-run");
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Recipients +2\nSegments +3\nCost +\$0.0135, but only \$0.009 is available\nOpted out or barred +1\n/,
  );
  expect(await run()).toMatchObject({ status: 1, stderr: expect.stringContaining("Add --yes") });
  expect((await run("--yes", "--out", "list.csv")).stderr).toContain("is not a result file");
  expect((await run("--yes", "--from", "+14155550199")).stderr).toContain(
    "not one of this account's senders",
  );
  expect([await acme.count(), readdirSync(cwd).filter((name) => name.includes("results"))]).toEqual(
    [0, []],
  );
});

test("a stored refusal is retried under the next generation of its key, and only then", async () => {
  const { acme, save, run, results, texts } = await startMailing({ plan: "scale", micros: PRICE });
  const standing = () => results().map(({ outcome, key }) => `${outcome} ${key.split(".")[1]}`);
  save(listOf([0, 1, 2]));
  expect(await run("--yes")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("balance ran out"),
  });
  expect(standing()).toEqual(["accepted 1", "refused 1", "refused 1"]);
  await acme.topUp(PRICE);
  await run("--yes");
  expect(standing()).toEqual(["already_accepted 1", "accepted 2", "refused 2"]);
  await acme.topUp(10 * PRICE);
  // Two runs at once agree on the generation.
  await Promise.all([run("--yes"), run("--yes", "--out", "other.csv")]);
  expect((await run("--yes")).status).toBe(0);
  expect(standing()).toEqual(["already_accepted 1", "already_accepted 2", "already_accepted 3"]);
  expect(await texts()).toEqual(textsTo([0, 1, 2]));
});

test("a batch that is accepted and then looks refused keeps its keys", async () => {
  const { system, save, run, results, texts } = await startMailing();
  save(listOf([0]));
  const url = await startHttpProxy(system.nodes, async ({ path, forward, answer }) => {
    const result = await forward();
    answer(path === "/messaging/batch" ? { statusCode: 402 } : result);
  });
  expect((await run("--yes", "--url", url)).status).toBe(1);
  const [{ outcome, key }] = results();
  await run("--yes");
  expect([outcome, results()]).toMatchObject(["unknown", [{ outcome: "already_accepted", key }]]);
  expect(await texts()).toEqual(textsTo([0]));
});

test("a list that is longer than the plan's burst goes whole", async () => {
  const { save, run, texts } = await startMailing({
    limits: { requestsPerSecond: 500, burst: 20 },
  });
  save(listOf(people(100)));
  expect((await run("--yes")).status).toBe(0);
  expect(await texts()).toEqual(textsTo(people(100)));
});

test("problems are named by line and stop the file, and their cells stay text in the results", async () => {
  const { save, run, results, texts } = await startMailing();
  save(`name,phone
Person 0,${numberOf(0)}
Rounded,4.479E+11
,${numberOf(1)}
Person 0,${numberOf(0)}
Ada,${numberOf(2)}
Grace,${numberOf(2)}
Formula,=1+1
${"a".repeat(1600)},${numberOf(3)}
`);
  const { status, stdout } = await run("--yes");
  expect([status, await texts()]).toEqual([1, []]);
  expect(stdout.split("\n").slice(0, 7)).toEqual(
    [
      /^Line 3: .*4\.479E\+11: a spreadsheet has rounded it/,
      /^Line 4: {{name}} is missing/,
      /^Line 5: \+15552000000 is also on line 2\./,
      /^Line 6: .* line 7, with another text/,
      /^Line 7: .* line 6, with another text/,
      /^Line 8: "=1\+1" is not a possible phone number/,
      /^Line 9: body must be .* 1600/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect((await run("--yes", "--skip-problems")).status).toBe(0);
  expect(await texts()).toEqual(textsTo([0]));
  expect(outcomesOf(results())).toEqual({ accepted: 1, problem: 7 });
  expect(
    results()
      .flatMap(Object.values)
      .filter((cell) => /^[=+@-]|^[\d.]+E/.test(cell)),
  ).toEqual([]);
});
