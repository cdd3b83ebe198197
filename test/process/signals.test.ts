import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { postCallback } from "../support/callbacks.ts";
import { stallWriters } from "../support/database-faults.ts";
import { deploy } from "../support/deployment.ts";
import { PRICE, tally, times, until } from "../support/helpers.ts";
import { onPostgres } from "../support/system.ts";

const NODE_COUNT = onPostgres ? 2 : 1;
const CONCURRENCY = 16;
const SEED = 81;

async function startCluster(providerSettings) {
  const deployment = await deploy({ concurrency: CONCURRENCY, ...providerSettings });
  const acme = await deployment.client([]);
  acme.nodes.push(...(await Promise.all(times(NODE_COUNT, () => deployment.serve()))));
  // A provider that answers a little later keeps calls open for a signal to land on.
  deployment.twilio.always((call) => {
    call.take();
    setTimeout(call.confirm, 5);
  });
  return { deployment, acme, twilio: deployment.twilio };
}

/** Clients that keep each key and body until they hear 202, as the contract tells them to. */
function startRetryingClients(client, twilio) {
  const idByText = new Map();
  let next = 0;
  let stopping = false;
  const clients = times(24, async () => {
    while (!stopping) {
      // Far enough ahead to keep the provider busy, with no long queue to wait for at the end.
      await until(() => stopping || next < twilio.calls.length + 600);
      const body = `text-${next++}`;
      const answer = await until(() =>
        client.send({ body }, { key: body }).then(
          (answer) => answer.status !== 503 && answer,
          () => false,
        ),
      );
      expect(answer.status).toBe(202);
      idByText.set(body, answer.body.messageId);
      await setImmediate();
    }
  });
  return {
    idByText,
    stop() {
      stopping = true;
      return Promise.all(clients);
    },
  };
}

async function signalRepeatedly({ deployment, acme, twilio }, signal, rounds) {
  const clients = startRetryingClients(acme, twilio);
  const statuses = [];
  const gaps = await fc.sample(fc.integer({ min: 1, max: 150 }), { seed: SEED, numRuns: rounds });
  for (const [round, gap] of gaps.entries()) {
    const target = twilio.calls.length + gap;
    await until(() => twilio.calls.length >= target);
    statuses.push(await acme.nodes[round % NODE_COUNT].stop(signal));
    acme.nodes[round % NODE_COUNT] = await deployment.serve();
  }
  await clients.stop();
  await until(async () => (await acme.count("status=QUEUED")) === 0);
  await until(async () => (await acme.count("status=SENDING")) === 0);
  const messages = await deployment.database.sql("select id, body, status from messages");
  return { idByText: clients.idByText, messages, statuses };
}

async function expectPaidOnceEach(deployment, count) {
  expect(await deployment.json("audit")).toMatchObject({ ok: true });
  expect(await deployment.json("account", "show", "acme")).toMatchObject({
    balanceMicros: -count * PRICE,
    reservedMicros: 0,
  });
}

test(`SIGKILL again and again never doubles or loses a text (seed ${SEED})`, async () => {
  const kills = 7;
  const cluster = await startCluster({ timeoutMs: 1000 });
  const { idByText, messages } = await signalRepeatedly(cluster, "SIGKILL", kills);

  const copies = tally(cluster.twilio.bodies);
  const unknown = messages.filter((message) => message.status === "unknown");
  expect(Object.entries(copies).filter(([, count]) => count > 1)).toEqual([]);
  expect(new Map(messages.map(({ body, id }) => [body, id]))).toEqual(idByText);
  expect(messages).toHaveLength(idByText.size);
  expect(messages.filter(({ body, status }) => !copies[body] && status !== "unknown")).toEqual([]);
  // The kills must have hit open calls, or this test shows nothing.
  expect(unknown.length).toBeGreaterThan(0);
  expect(unknown.length).toBeLessThanOrEqual(kills * CONCURRENCY);
  expect(await cluster.acme.statusOf(unknown[0].id)).toBe("UNKNOWN");
  await expectPaidOnceEach(cluster.deployment, messages.length);
});

test("SIGTERM under load leaves no unknown", async () => {
  const cluster = await startCluster();
  const { idByText, messages, statuses } = await signalRepeatedly(cluster, "SIGTERM", 4);

  expect(statuses).toEqual([0, 0, 0, 0]);
  expect(tally(messages.map((message) => message.status))).toEqual({ sent: idByText.size });
  expect(cluster.twilio.bodies.sort()).toEqual([...idByText.keys()].sort());
  await expectPaidOnceEach(cluster.deployment, messages.length);
});

test("a server killed during acceptance leaves no stuck key", async () => {
  const { deployment, acme, twilio } = await startCluster();
  const options = () => ({ key: "visit-81", node: acme.nodes[0] });
  const resume = await stallWriters({ database: deployment.database, proxy: onPostgres });
  const both = [acme.send({}, options()), acme.send({}, options())];
  // The duplicate's 409 proves that the first is inside the server.
  expect((await Promise.race(both)).body.code).toBe("idempotency_in_progress");
  await Promise.all([acme.nodes[0].stop("SIGKILL"), Promise.allSettled(both)]);
  await resume();

  acme.nodes[0] = await deployment.serve();
  const id = await acme.accept({}, options());
  await until(async () => (await acme.statusOf(id)) === "SENT");
  expect(twilio.calls).toHaveLength(1);
  await expectPaidOnceEach(deployment, 1);
});

test.runIf(onPostgres)("a node frozen past its leases doubles nothing when it thaws", async () => {
  const { deployment, acme, twilio } = await startCluster({ timeoutMs: 1000 });
  const [frozen, other] = acme.nodes;
  const clients = startRetryingClients(acme, twilio);
  twilio.always((call) => {
    call.take();
    if (twilio.calls.length === 100) process.kill(frozen.pid, "SIGSTOP");
    setTimeout(call.confirm, 20);
  });
  const total = async (status) =>
    (await acme.get(`/messaging/messages?status=${status}`, { node: other })).body.total;
  await until(async () => (await total("UNKNOWN")) > 0);
  await acme.accept({ body: "meanwhile" }, { node: other });
  process.kill(frozen.pid, "SIGCONT");
  await clients.stop();
  await until(async () => (await total("QUEUED")) + (await total("SENDING")) === 0);

  expect(new Set(twilio.bodies).size).toBe(twilio.bodies.length);
  expect(await acme.count()).toBe(clients.idByText.size + 1);
  expect(await deployment.json("audit")).toMatchObject({ ok: true });
});

test("a frozen node's call becomes unknown, and its late answer overwrites no receipt", async () => {
  const deployment = await deploy({ timeoutMs: 1000 });
  const { twilio } = deployment;
  const serve = () => deployment.serve(["--port", "0", "--public-url", "https://gateway.invalid"]);
  const acme = await deployment.client([await serve()]);
  const [frozen] = acme.nodes;
  twilio.next((call) => call.take());
  const id = await acme.accept();
  await until(() => twilio.calls.length === 1);
  // With the lock held from outside, the node cannot be frozen while it holds it.
  const resume = await stallWriters({ database: deployment.database, proxy: onPostgres });
  process.kill(frozen.pid, "SIGSTOP");
  await resume();

  acme.nodes[0] = await serve();
  await until(async () => (await acme.statusOf(id)) === "UNKNOWN");
  await postCallback(acme.nodes[0], "main", twilio.receipt(twilio.calls[0], "delivered"));
  twilio.calls[0].confirm();
  process.kill(frozen.pid, "SIGCONT");
  await frozen.stop();

  expect(await acme.statusOf(id)).toBe("DELIVERED");
  expect(twilio.calls).toHaveLength(1);
  await expectPaidOnceEach(deployment, 1);
});
