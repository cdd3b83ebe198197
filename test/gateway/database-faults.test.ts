import { describe, expect, test } from "vitest";
import { AUTH_TOKEN } from "../fakes/twilio.ts";
import { TEXT } from "../support/client.ts";
import {
  cutAtCommit,
  loseDatabase,
  refuseWrites,
  stallWriters,
} from "../support/database-faults.ts";
import { MINUTE, paidFor, tally, times, until } from "../support/helpers.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const key = "visit-81";

test.for([
  ["the database is lost", loseDatabase],
  ["its last write fails", (system) => refuseWrites(system, "insert on idempotency_keys")],
])("while %s, sends get 503, and afterwards two retries make one message", async ([, fail]) => {
  const { system, twilio, acme } = await startWithAccount();
  const mend = await fail(system);
  for (const answer of [await acme.send({}, { key }), await acme.send({}, { key })]) {
    expect(answer).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  }
  expect((await acme.get("/healthz")).status).toBe(200);
  await mend();
  await system.drain();
  expect(twilio.calls).toEqual([]);

  const first = await acme.send({}, { key });
  expect(first).toMatchObject({ status: 202, replayed: false });
  expect(await acme.send({}, { key })).toMatchObject({ replayed: true, text: first.text });
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
  expect(await acme.funds()).toEqual(paidFor(1));
});

test("an outcome that cannot be stored is kept in memory until it can", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next((call) => call.take());
  const id = await acme.accept();
  await until(() => twilio.calls.length === 1);
  const mend = loseDatabase(system);
  twilio.calls[0].confirm();
  await until(() => system.logLines.join().includes("holding outcomes"));
  expect((await acme.get("/readyz")).status).toBe(503);

  mend();
  await system.pass(10 * MINUTE);
  expect(await acme.statusOf(id)).toBe("SENT");
  expect(twilio.calls).toHaveLength(1);
  expect((await acme.get("/readyz")).status).toBe(200);
});

test("no provider is called while attempts cannot be stored", async () => {
  const { system, twilio, acme } = await startWithAccount();
  const mend = await refuseWrites(system, "insert on attempts");
  await acme.accept();
  await system.drain();
  expect(twilio.calls).toEqual([]);

  await mend();
  await system.drain();
  expect(twilio.accepted).toHaveLength(1);
});

test("one request that the database refuses does not fail the others in its group", async () => {
  const { system, twilio, acme } = await startWithAccount();
  await refuseWrites(system, "insert on messages", "new.body = 'text 13'");
  const answers = await Promise.all(
    times(40, (n) => acme.send({ body: `text ${n}` }, { key: `k${n}` })),
  );
  await system.drain();

  expect(tally(answers.map((answer) => answer.status))).toEqual({ 202: 39, 503: 1 });
  expect(answers[13].status).toBe(503);
  expect(twilio.accepted).toHaveLength(39);
  expect(await acme.funds()).toEqual(paidFor(39));
});

test("sends past the backlog's bound are shed with 503, and their keys stay free", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 1, accept: { maxPending: 3 } });
  const resume = await stallWriters(system);
  const shed = [];
  const answers = times(10, async (n) => {
    const answer = await acme.send({}, { key: `k${n}` });
    if (answer.body.code === "overloaded") shed.push({ ...answer, key: `k${n}` });
    return answer.status;
  });
  await until(() => shed.length === 7);
  await resume();

  expect(tally(await Promise.all(answers))).toEqual({ 202: 3, 503: 7 });
  expect(shed[0].headers["retry-after"]).toBe("1");
  expect(await acme.send({}, { key: shed[0].key })).toMatchObject({ status: 202, replayed: false });
});

test("no secret or message text reaches the log, whatever goes wrong", async () => {
  const { system, twilio, acme } = await startWithAccount();
  twilio.next(
    (call) => call.answer(400, { code: 21617, message: `Cannot send ${TEXT.body}` }),
    (call) => call.answer(500, TEXT.body),
  );
  await acme.accept();
  await acme.accept();
  await system.drain();
  await acme.send(`{"body": "${TEXT.body}`);
  await system.callBack(twilio.receipt(twilio.calls[0], "sent", { forged: true }));
  await refuseWrites(system, "insert on messages");
  await acme.send({}, { key });

  const log = system.logLines.join("");
  for (const event of ["21617", "http_500", "wrong signature", "request failed"]) {
    expect(log).toContain(event);
  }
  for (const secret of [TEXT.body, TEXT.to, key, AUTH_TOKEN, acme.credential.secretAccessKey]) {
    expect(log).not.toContain(secret);
  }
});

describe.runIf(onPostgres)("when the link to PostgreSQL is cut at COMMIT", () => {
  test.for([
    ["drop answer", true],
    ["drop request", false],
  ])("a send's outcome is unknown, and its retry makes one message (%s)", async ([cut, landed]) => {
    const { system, twilio, acme } = await startWithAccount();
    cutAtCommit(system, TEXT.body, cut);
    const unknown = await acme.send({}, { key });
    const retry = await acme.send({}, { key });
    await system.drain();

    expect(unknown).toMatchObject({ status: 503, body: { code: "send_outcome_unknown" } });
    expect(retry).toMatchObject({ status: 202, replayed: landed });
    expect(retry.body.messageId === unknown.body.messageId).toBe(landed);
    expect(twilio.accepted).toHaveLength(1);
    expect(await acme.funds()).toEqual(paidFor(1));
  });

  test.for(["drop answer", "drop request"])("a claimed message goes once (%s)", async (cut) => {
    const { system, twilio, acme } = await startWithAccount();
    const wasCut = cutAtCommit(system, '"outcome":"open"', cut);
    const id = await acme.accept();
    await wasCut;
    await system.drain();
    await system.pass(10 * MINUTE);

    expect(await acme.statusOf(id)).toBe("SENT");
    expect(twilio.calls).toHaveLength(1);
  });

  test("a node that disowns a lost claim cannot requeue another node's call", async () => {
    const { system, twilio, acme } = await startWithAccount();
    for (const node of system.nodes) await acme.get("/readyz", { node });
    twilio.next((call) => call.take());
    const wasCut = cutAtCommit(system, '"outcome":"open"', "drop request");
    const id = await acme.accept();
    await wasCut;
    // Only new links fail, so the node that lost its own is kept out while the other claims.
    system.proxy.isDown = true;
    await until(() => twilio.calls.length === 1 && system.logLines.join().includes("holding"));
    system.proxy.isDown = false;
    await Promise.any(system.nodes.map((node) => node.drain()));
    expect(await acme.statusOf(id)).toBe("SENDING");

    twilio.calls[0].confirm();
    await system.pass(10 * MINUTE);
    expect(twilio.calls).toHaveLength(1);
  });
});
