import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FakeTwilio } from "../fakes/twilio.ts";
import { SENDER } from "../support/client.ts";
import { until } from "../support/helpers.ts";
import { freePort } from "../support/ports.ts";
import { blocksOf, checkout, ROOT } from "../support/snippets.ts";

test("the README takes a newcomer from a first start to a real text", async () => {
  const [start, tests, config, realTexts, ...untested] = blocksOf("README.md").map(({ text }) =>
    text.trim(),
  );
  expect(untested).toEqual([]);
  // These two cannot run inside the tests, so CI runs them around the tests.
  const ci = readFileSync(join(ROOT, ".ci/run"), "utf8").split("\n");
  expect(ci).toEqual(expect.arrayContaining(tests.split(" && ")));

  const twilio = await new FakeTwilio().start();
  onTestFinished(() => twilio.stop());
  const { accountSid, authToken, baseUrl } = twilio.settings;
  const { cwd, env, run } = checkout({
    SENDONCE_PORT: await freePort(),
    TWILIO_ACCOUNT_SID: accountSid,
    TWILIO_AUTH_TOKEN: authToken,
  });

  async function serve(script, lastWords) {
    const shell = spawn("bash", ["-ec", script], { cwd, env, detached: true });
    const closed = once(shell, "close");
    const stop = () => {
      if (shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid);
      return closed;
    };
    onTestFinished(stop);
    let output = "";
    shell.stdout.on("data", (chunk) => {
      output += chunk;
    });
    await until(() => output.includes(lastWords));
    return { output, stop };
  }

  const first = await serve(start.replace("npm ci && ", ""), "no second text");
  const [curl] = /^curl [\s\S]*?\n\n/m.exec(first.output);
  const [answer, replay] = [await run(curl), await run(curl)];
  expect(replay).toContain("Idempotency-Replayed: true");
  expect(replay).toContain(/msg_\w+/.exec(answer)[0]);
  await first.stop();

  writeFileSync(join(cwd, "sendonce.yaml"), `${config}\n    baseUrl: ${baseUrl}\n`);
  const { output } = await serve(realTexts, "is listening");
  const printed = (header) => new RegExp(`${header}:? +(\\S+)`).exec(output)[1];
  await run(
    curl
      .replace(
        /(x-access-key-id|x-secret-access-key): [^']+/g,
        (_, header) => `${header}: ${printed(header)}`,
      )
      .replace("+15551234567", SENDER),
  );
  await until(() => twilio.accepted.length > 0);
  expect(twilio.bodies).toEqual(["Hello from Sendonce"]);
  await run("npx sendonce audit");
});
