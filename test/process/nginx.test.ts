import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { TEXT } from "../support/client.ts";
import { deploy } from "../support/deployment.ts";
import { PRICE, tally, times, until } from "../support/helpers.ts";
import { freePort } from "../support/ports.ts";
import { findProgram } from "../support/programs.ts";
import { onPostgres } from "../support/system.ts";

const nginx = findProgram("nginx");

/** Runs the shipped example with only its ports and certificate changed. Gives a way to POST through it. */
async function startNginx(folder, port, nodePorts) {
  const certify =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem";
  execFileSync("openssl", certify.split(" "), { cwd: folder, stdio: "ignore" });
  const example = readFileSync(new URL("../../deploy/nginx.conf", import.meta.url), "utf8")
    .replace(/:878([78])/g, (_, digit) => `:${nodePorts[digit - 7]}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/sendonce", folder);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {} http { ${paths.join("")}\n${example} }`,
  );
  const child = spawn(nginx, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], {
    stdio: "ignore",
  });
  const dispatcher = new Agent({ connect: { ca: readFileSync(join(folder, "fullchain.pem")) } });
  onTestFinished(() => Promise.all([dispatcher.destroy(), once(child, "exit"), child.kill()]));

  async function post(path, headers, body) {
    const answer = await request(`https://127.0.0.1:${port}${path}`, {
      method: "POST",
      headers,
      body,
      dispatcher,
    });
    return { status: answer.statusCode, text: await answer.body.text() };
  }
  await until(() => post("/metrics").catch(() => false));
  return post;
}

test.runIf(onPostgres && nginx)(
  "two nodes behind nginx keep the promise through a rolling restart",
  async () => {
    const deployment = await deploy();
    const { twilio, database, json } = deployment;
    const [port, ...nodePorts] = await Promise.all(times(3, freePort));
    const { credential } = await deployment.client([]);
    const serve = (nodePort) =>
      deployment.serve(["--port", `${nodePort}`, "--public-url", `https://127.0.0.1:${port}`]);
    const nodes = await Promise.all(nodePorts.map(serve));
    const post = await startNginx(database.folder, port, nodePorts);
    /** Callers and providers alike try again after a 5xx. */
    const insist = (...call) =>
      until(() => post(...call).then((answer) => answer.status < 500 && answer));

    const receipts = [];
    const callBack = ({ search, headers, body }) =>
      insist(`/callbacks/main${search}`, headers, body);
    twilio.always((call) => {
      call.accept();
      receipts.push(callBack(twilio.receipt(call, "delivered")));
    });
    const headers = {
      "content-type": "application/json",
      "x-access-key-id": credential.accessKeyId,
      "x-secret-access-key": credential.secretAccessKey,
    };
    const send = (key) =>
      insist(
        "/messaging/send",
        { ...headers, "idempotency-key": key },
        JSON.stringify({ ...TEXT, body: key }),
      );
    const answers = [];
    let isRolling = true;
    const clients = times(4, async (client) => {
      for (let n = 0; isRolling && n < 5000; n++) {
        // Each is sent twice, so that nginx gives its key to both nodes.
        answers.push(await Promise.all(times(2, () => send(`text-${client}-${n}`))));
      }
    });
    const someMore = (count = twilio.calls.length + 20) =>
      until(() => twilio.calls.length >= count);
    for (const [index, node] of nodes.entries()) {
      await someMore();
      expect(await node.stop()).toBe(0);
      await someMore();
      await serve(nodePorts[index]);
    }
    await someMore();
    isRolling = false;
    await Promise.all(clients);
    await until(() => twilio.calls.length >= answers.length);

    const count = answers.length;
    expect(answers.filter(([one, two]) => one.status !== 202 || one.text !== two.text)).toEqual([]);
    expect(tally((await Promise.all(receipts)).map(({ status }) => status))).toEqual({
      200: count,
    });
    expect(
      (await callBack(twilio.receipt(twilio.calls[0], "failed", { forged: true }))).status,
    ).toBe(403);
    expect(tally(Object.values(tally(twilio.bodies)))).toEqual({ 1: count });
    expect(await json("audit")).toEqual({
      ok: true,
      checks: expect.anything(),
      messages: { delivered: count },
    });
    expect((await json("account", "show", "acme")).balanceMicros).toBe(-count * PRICE);
    expect((await post("/admin/account/create")).status).toBe(404);
  },
);
