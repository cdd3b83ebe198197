import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { deploy } from "../support/deployment.ts";
import { until } from "../support/helpers.ts";
import { onPostgres } from "../support/system.ts";

const canLimitFiles = spawnSync("prlimit", ["--version"]).status === 0;

// A file size limit makes the server's own writes fail as they do on a full disk.
test.runIf(!onPostgres && canLimitFiles)(
  "a full disk gives 503, sends nothing, and mends without a restart",
  async () => {
    const deployment = await deploy();
    const acme = await deployment.client([]);
    const server = await deployment.serve();
    acme.nodes.push(server);
    const limitFiles = (size) =>
      execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${size}:`]);
    const sent = async (id) => until(async () => (await acme.statusOf(id)) === "SENT");
    const before = await acme.accept({ body: "before" }, { key: "before" });
    await sent(before);

    limitFiles(1);
    for (let tries = 0; tries < 3; tries++) {
      expect((await acme.send({ body: "during" }, { key: "during" })).status).toBe(503);
    }
    expect(await acme.accept({ body: "before" }, { key: "before" })).toBe(before);
    expect(deployment.twilio.bodies).toEqual(["before"]);

    limitFiles("unlimited");
    const retry = await acme.send({ body: "during" }, { key: "during" });
    expect(retry).toMatchObject({ status: 202, replayed: false });
    await sent(retry.body.messageId);
    expect(deployment.twilio.bodies).toEqual(["before", "during"]);
    expect(await deployment.json("audit")).toMatchObject({ ok: true });
  },
);
