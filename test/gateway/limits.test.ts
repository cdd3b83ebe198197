import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { TEXT } from "../support/client.ts";
import { stallWriters } from "../support/database-faults.ts";
import { tally, times, until } from "../support/helpers.ts";
import { startWithAccount } from "../support/system.ts";

const MEBIBYTE = 1024 * 1024;

/** A connection to the test's own node that writes `text`, and then nothing more. */
async function dawdle({ url }, text) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  const heard = Object.assign(socket, { text: "" });
  socket.on("data", (chunk) => {
    heard.text += chunk;
  });
  await once(socket, "connect");
  socket.write(text);
  return heard;
}

/** With `Expect`, the node says when it has read the headers. */
const headOf = (path, { accessKeyId, secretAccessKey }, bytes) =>
  `POST ${path} HTTP/1.1\r\nhost: x\r\nx-access-key-id: ${accessKeyId}\r\nx-secret-access-key: ${secretAccessKey}\r\ncontent-type: application/json\r\ncontent-length: ${bytes}\r\nexpect: 100-continue\r\n\r\n`;

test("JSON that is too deep or too many is refused unparsed, and brackets in a text are only text", async () => {
  const { acme } = await startWithAccount();
  const nested = (depth) =>
    `{"from":"${TEXT.from}","to":"${TEXT.to}","body":"Hi","x":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  expect((await acme.send(nested(63))).status).toBe(202);
  expect((await acme.send(nested(64), { key: "k" })).body.message).toContain(
    "nested more than 64 deep",
  );
  // Neither is valid JSON at its end, which a parser would have found first.
  expect((await acme.post("/messaging/batch", "[".repeat(8e6))).body.message).toContain("nested");
  expect((await acme.post("/messaging/batch", `[${"{},".repeat(2e6)}`)).body.message).toContain(
    "100000 values",
  );
  expect((await acme.send({ body: `\\"${"[".repeat(100)}\\` }, { key: "k" })).status).toBe(202);

  const full = {
    ...TEXT,
    type: "MMS",
    tags: times(20, String),
    mediaUrls: times(10, () => "https://a.example/b"),
    ttlSeconds: 9,
  };
  expect(
    (await acme.post("/messaging/batch/preview", { messages: times(1000, () => full) })).status,
  ).toBe(200);
});

test("a body that is declared too large is refused before any of it comes", async () => {
  const { system, acme } = await startWithAccount();
  const socket = await dawdle(
    system.nodes[0],
    headOf("/messaging/batch", acme.credential, 9 * MEBIBYTE),
  );
  await until(() => socket.text.includes("payload_too_large"));
  expect(
    (
      await system.callBack({ search: "", headers: {}, body: Buffer.alloc(MEBIBYTE, "a&") })
    ).toString(),
  ).toBe("400");
});

test("one account's slow uploads shut out only its own large requests, until they end", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 1 });
  const other = await system.account({ name: "other", sender: "+14155550199" });
  const large = (client) =>
    client.post("/messaging/batch", {
      messages: times(500, () => ({ ...TEXT, from: "+15551234567" })),
    });
  await acme.accept();
  const uploads = await Promise.all(
    times(3, () =>
      dawdle(system.nodes[0], headOf("/messaging/batch", acme.credential, 8 * MEBIBYTE)),
    ),
  );
  await until(() => uploads.every(({ text }) => text.includes("100 Continue")));

  expect(await large(acme)).toMatchObject({
    status: 503,
    body: { code: "overloaded" },
    headers: { "retry-after": "1" },
  });
  expect([(await acme.send()).status, (await large(other)).status]).toEqual([202, 200]);
  uploads[0].destroy();
  await until(async () => (await large(acme)).status === 200);
});

test("clients that dawdle push out each other, and not a send that is waiting for its answer", async () => {
  const { system, acme } = await startWithAccount({
    nodeCount: 1,
    accept: { maxConnections: 20, duplicateWaitMs: 0 },
  });
  await acme.accept();
  const resume = await stallWriters(system);
  const both = times(2, () => acme.send({}, { key: "k" }));
  // The duplicate's 409 proves that the first is inside the server.
  await Promise.race(both);
  const slow = [];
  while (slow.length < 100)
    slow.push(
      await dawdle(
        system.nodes[0],
        slow.length % 2 ? "POST /mess" : headOf("/messaging/send", acme.credential, 99),
      ),
    );
  await until(() => slow.filter(({ destroyed }) => !destroyed).length < 20);
  await resume();
  expect(tally((await Promise.all(both)).map(({ status }) => status))).toEqual({ 202: 1, 409: 1 });
  expect((await acme.send()).status).toBe(202);
});

test("ten times what may wait is shed unread, and every shed key works afterwards", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 1, accept: { maxPending: 100 } });
  await acme.accept();
  const batch = (n) =>
    acme.post("/messaging/batch", { messages: times(20, () => TEXT) }, { key: `k${n}` });
  const resume = await stallWriters(system);
  const statuses = [];
  const answers = times(50, async (n) => statuses.push((await batch(n)).status));
  await until(() => statuses.length === 45);
  expect((await acme.send("not even JSON")).body.code).toBe("overloaded");
  await resume();
  await Promise.all(answers);
  expect(tally(statuses)).toEqual({ 200: 5, 503: 45 });

  for (let n = 0; n < 50; n++) await batch(n);
  expect(await acme.count()).toBe(1001);
});
