import { execFile } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { expect, inject, onTestFinished, test } from "vitest";
import { deploy } from "../support/deployment.ts";
import { times, until } from "../support/helpers.ts";
import { scratchDatabase } from "../support/scratch-database.ts";
import { onPostgres } from "../support/system.ts";

test("a first start prints a curl command that works as pasted, and replays", async () => {
  const deployment = await deploy();
  const server = await deployment.serve([], { SENDONCE_PORT: "0" });
  const [curl] = await until(() => /^curl .*?\}'$/ms.exec(server.output.stdout));
  const paste = async () =>
    (await promisify(execFile)("sh", ["-c", curl])).stdout.split("\r\n\r\n");
  const [firstHead, firstBody] = await paste();
  const [secondHead, secondBody] = await paste();

  expect(firstHead).toMatch(/^HTTP\/1.1 202/);
  expect(firstHead).not.toMatch(/replayed/i);
  expect(JSON.parse(firstBody)).toMatchObject({ from: "+15551234567", to: "+15557654321" });
  expect(secondHead).toContain("Idempotency-Replayed: true");
  expect(secondBody).toBe(firstBody);
  const { senders } = await deployment.json("account", "show", "sandbox");
  expect(senders.map(({ channel }) => channel).join()).toBe("sms,rcs,whatsapp,email,telegram");

  expect(await server.stop("SIGINT")).toBe(0);
  const again = await deployment.serve();
  await again.stop();
  expect(again.output.stdout + again.output.stderr + server.output.stderr).not.toContain("sk_");
  if (!onPostgres) expect(statSync(deployment.database.location).mode & 0o777).toBe(0o600);
});

test("nodes that start together on an empty database migrate it once", async () => {
  const deployment = await deploy();
  const servers = await Promise.all(times(4, () => deployment.serve(["--port", "0", "--json"])));

  expect(servers.filter(({ output }) => JSON.parse(output.stdout).sandbox)).toHaveLength(1);
  expect((await deployment.json("account", "list")).accounts).toHaveLength(1);
});

test("a database from a newer release is refused", async () => {
  const deployment = await deploy();
  await deployment.json("account", "create", "acme");
  await deployment.database.sql("insert into sendonce_migrations values (99)");

  expect(await deployment.run(["serve", "--port", "0"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("version 99"),
  });
});

// Settings are read before any database is, so one engine will do.
test.skipIf(onPostgres)(
  "a wrong flag, variable or file stops start-up with the setting's name",
  async () => {
    const deployment = await deploy();
    await deployment.client([]);
    const { port } = new URL((await deployment.serve()).url);
    const expectRefusal = async (args, env, name) => {
      const { status, stderr } = await deployment.run(["serve", "--port", "0", ...args], env);
      expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(name) });
      expect(stderr).not.toMatch(/hunter2|\n +at /);
    };

    await expectRefusal(["--port", "eighty"], {}, "--port");
    await expectRefusal(["--port", port], {}, "--port");
    await expectRefusal([], { SENDONCE_LOG_LEVEL: "loud" }, "SENDONCE_LOG_LEVEL");
    await expectRefusal(["--public-url", "sms.example.com"], {}, "--public-url");
    await expectRefusal(["--config", "missing.yaml"], {}, "--config");
    await expectRefusal(["--database", "mysql://app:hunter2@127.0.0.1/app"], {}, "--database");
    await expectRefusal(["--database", "sendonce.yaml"], {}, "--database");
    await expectRefusal(
      ["--database", `postgres://a:hunter2@127.0.0.1:${port}/a`],
      {},
      "--database",
    );
    await expectRefusal(["--database", "postgres://a:hunter2/#@127.0.0.1/a"], {}, "Percent-encode");
    await expectRefusal([], { TWILIO_AUTH_TOKEN: "" }, "providers.main.authToken");
    deployment.configure('providers:\n  main:\n    authToken: "hunter2\n');
    await expectRefusal([], {}, "sendonce.yaml, line");
    deployment.configure("providers:\n  main: { type: twilio, authToken:hunter2 }\n");
    await expectRefusal([], {}, "providers.main.authToken must be followed by a colon");
    deployment.configure("providers:\n  main:\n    authToken: *hunter2\n");
    await expectRefusal([], {}, "needs quotes");
    deployment.configure("# nothing yet\n");
    await expectRefusal([], {}, "providers.main");
  },
);

test.runIf(onPostgres)("a database that cannot hold every character is refused", async () => {
  const { database, run } = await deploy();
  const location = `${database.location}_l1`;
  const name = new URL(location).pathname.slice(1);
  await database.sql(`create database ${name} encoding 'LATIN1' locale 'C' template template0`);
  const { stderr } = await run(["account", "create", "acme", "--database", location]);
  await database.sql(`drop database ${name} with (force)`);
  expect(stderr).toContain("its encoding is LATIN1");
});

test.skipIf(onPostgres)("nothing is accepted into a write-ahead log that was deleted", async () => {
  const deployment = await deploy();
  const acme = await deployment.client([await deployment.serve()]);
  await acme.accept();
  rmSync(`${deployment.database.location}-wal`);
  expect((await acme.send()).status).toBe(503);
});

test.runIf(onPostgres)("a clone of a database is held, and the original is not", async () => {
  const { database, json } = await deploy();
  await json("account", "create", "acme");
  const clone = await scratchDatabase(inject("postgresUrl"), database.name);
  onTestFinished(clone.remove);
  expect((await json("recovery", "show", "--database", clone.location)).cause).toBe("restored");
  expect((await json("recovery", "show")).held).toBe(false);
});
