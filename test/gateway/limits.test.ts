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

const unsignedCallback = (system, bytes, fill = "a") =>
  system.callBack({ search: "", headers: {}, body: Buffer.alloc(bytes, fill) });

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
  expect(await unsignedCallback(system, MEBIBYTE, "a&")).toBe(400);
});

test("an account that holds its share of memory has only its own large requests refused, until it is answered", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 1 });
  const other = await system.account({ name: "other", sender: "+14155550199" });
  /** 400 shows that it was read. */
  const statusOf = async (client, bytes) =>
    (await client.post("/messaging/batch", { x: "x".repeat(bytes) })).status;
  await Promise.all([acme.accept(), statusOf(other, 1)]);
  await system.drain();
  const resume = await stallWriters(system);
  const huge = { messages: [TEXT], x: "x".repeat(7.9 * MEBIBYTE) };
  const held = times(3, () => acme.post("/messaging/batch", huge));
  // These send no body, so they take no room from those that are arriving.
  const probes = [];
  await until(async () => {
    probes.push(
      await dawdle(system.nodes[0], headOf("/messaging/batch", acme.credential, MEBIBYTE)),
    );
    return probes.some(({ text }) => text.includes("overloaded"));
  });

  expect([await statusOf(acme, 10_000), await statusOf(other, MEBIBYTE)]).toEqual([400, 400]);
  await resume();
  await Promise.allSettled(held);
  expect(await statusOf(acme, MEBIBYTE)).toBe(400);
});

test("strangers' uploads that stall give way to a provider's large callback, and mere promises hold nothing", async () => {
  const { system } = await startWithAccount({ nodeCount: 1 });
  const head =
    "POST /callbacks/main HTTP/1.1\r\nhost: x\r\ncontent-type: text/plain\r\nexpect: 100-continue\r\ncontent-length: 300000\r\n\r\n";
  const uploads = await Promise.all(times(110, () => dawdle(system.nodes[0], head)));
  await until(() => uploads.every(({ text }) => text.includes("100 Continue")));
  expect(await unsignedCallback(system, 60_000)).toBe(403);

  // They come to 24 MiB and a little more, so one is refused and the rest leave no room.
  for (const upload of uploads) upload.write("a".repeat(246_000));
  await until(() => uploads.some(({ destroyed }) => destroyed));
  const stalled = uploads.filter(({ destroyed }) => !destroyed);
  await until(async () => (await unsignedCallback(system, MEBIBYTE).catch(() => 503)) !== 503);
  await until(() => stalled.some(({ text }) => text.includes("overloaded")));
});

test("many small requests of undeclared length are all taken at once", async () => {
  const { system, acme } = await startWithAccount({ nodeCount: 1 });
  await acme.accept();
  await system.drain();
  const resume = await stallWriters(system);
  const json = JSON.stringify({ messages: [TEXT] });
  const head = headOf("/messaging/batch", acme.credential, 0).replace(
    "content-length: 0",
    "transfer-encoding: chunked",
  );
  const sockets = await Promise.all(
    times(10, () =>
      dawdle(system.nodes[0], `${head}${json.length.toString(16)}\r\n${json}\r\n0\r\n\r\n`),
    ),
  );
  await until(() => sockets.every(({ text }) => text.includes("100 Continue")));
  await resume();
  await until(() => sockets.every(({ text }) => text.includes("200 OK")));
  expect(await acme.count()).toBe(11);
});

test("a client may pipeline a few requests, and is cut off if it piles up answers", async () => {
  const { system } = await startWithAccount({ nodeCount: 1 });
  const ask = (count) => "GET /readyz HTTP/1.1\r\nhost: x\r\n\r\n".repeat(count);
  const socket = await dawdle(system.nodes[0], "");
  const answers = () => socket.text.split("200 OK").length - 1;
  for (const total of [10, 20, 30]) {
    socket.write(ask(10));
    await until(() => answers() === total);
  }
  socket.write(ask(500));
  await until(() => socket.destroyed);
  expect(answers()).toBe(30);
});

test("a connection that keeps making requests outlasts newer ones that make none", async () => {
  const { system } = await startWithAccount({ nodeCount: 1, accept: { maxConnections: 20 } });
  const busy = await dawdle(system.nodes[0], "");
  for (let asked = 1; asked <= 30; asked++) {
    await dawdle(system.nodes[0], "POST /mess");
    busy.write("GET /healthz HTTP/1.1\r\nhost: x\r\n\r\n");
    await until(() => busy.destroyed || busy.text.split("200 OK").length > asked);
  }
  expect(busy.destroyed).toBe(false);
});

test("clients that dawdle push out each other, and not a send that is waiting for its answer", async () => {
  const { system, acme } = await startWithAccount({
    nodeCount: 1,
    accept: { maxConnections: 20, duplicateWaitMs: 0 },
  });
  await acme.accept();
  await system.drain();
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
  await system.drain();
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
