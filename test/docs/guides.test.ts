import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { Client } from "../support/client.ts";
import { until } from "../support/helpers.ts";
import { freePort } from "../support/ports.ts";
import { findProgram } from "../support/programs.ts";
import { scratchDatabase } from "../support/scratch-database.ts";
import { follow, ROOT } from "../support/snippets.ts";

const JOBS = "docs/guides/jobs.md";
const redisServer = findProgram("redis-server", "valkey-server");
const pages = (pattern) => globSync(pattern, { cwd: ROOT });

test.for([
  "client/README.md",
  "docs/bulk.md",
  ...pages("docs/guides/*.md").filter((page) => page !== JOBS),
])("%s can be followed", async (page) => {
  const { run } = await follow(page);
  expect(JSON.parse(await run("node dist/cli/main.js audit --json")).ok).toBe(true);
});

test.runIf(redisServer)(
  "each job runner retries a lost answer into one message, and gives up on a refusal",
  async () => {
    const port = await freePort();
    const redis = spawn(redisServer, ["--bind", "127.0.0.1", "--port", port, "--save", ""]);
    let log = "";
    redis.stdout.on("data", (chunk) => {
      log += chunk;
    });
    const database = await scratchDatabase(inject("postgresUrl"));
    onTestFinished(() => Promise.all([redis.kill() && once(redis, "close"), database.remove()]));
    await until(() => log.includes("Ready to accept"));

    const variables = { REDIS_URL: `redis://127.0.0.1:${port}`, DATABASE_URL: database.location };
    const { server, sandbox, run } = await follow(JOBS, variables);
    for (const example of pages("examples/*.ts"))
      expect(await run(`node ${example} +15005550105`)).toContain("Gave up: insufficient_balance");
    const { body } = await new Client(sandbox, [server]).get("/messaging/messages");
    expect(body.messages.map((message) => message.body)).toEqual([
      "Thank you for your order.",
      "Order 1042 has shipped.",
    ]);
  },
);

test("every link between pages leads to a file and a heading", () => {
  const anchorsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = pages(["README.md", "client/README.md", "docs/**/*.md"]).flatMap((page) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(
      ([link, path, anchor]) => {
        const file = path ? join(ROOT, dirname(page), path) : join(ROOT, page);
        return {
          page,
          link,
          works: existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)),
        };
      },
    ),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(links.filter(({ works }) => !works)).toEqual([]);
});
