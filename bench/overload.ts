// Offers ten times what a node can take, without waiting for answers, and then watches it recover.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { table } from "../src/cli/command.ts";
import { SMS } from "./channels.ts";
import { peakMegabytesOf, withGateway } from "./gateway.ts";
import { median } from "./timing.ts";

/** Single sends could not be made at ten times the rate on the same machine. */
const BATCH_SIZE = 1000;
const SECONDS = 10;

async function measure({ url, credential, pid, stored }) {
  const pool = new Pool(url);
  const messages = Array.from({ length: BATCH_SIZE }, (_, n) => ({
    ...SMS.body,
    to: `+1415${2e6 + n}`,
  }));
  const body = Buffer.from(JSON.stringify({ messages }));
  const login = {
    "x-access-key-id": credential.accessKeyId,
    "x-secret-access-key": credential.secretAccessKey,
  };
  let accepted = 0;
  async function post() {
    const headers = {
      ...login,
      "content-type": "application/json",
      "idempotency-key": randomUUID(),
    };
    const startMs = performance.now();
    const answer = await pool.request({ method: "POST", path: "/messaging/batch", headers, body });
    await answer.body.dump({ limit: 1e7 });
    if (answer.statusCode === 200) accepted += BATCH_SIZE;
    return { status: answer.statusCode, ms: performance.now() - startMs };
  }

  async function oneAfterAnother() {
    const [answers, endMs] = [[], performance.now() + SECONDS * 1000];
    const caller = async () => {
      while (performance.now() < endMs) answers.push(await post());
    };
    await Promise.all([caller(), caller(), caller()]);
    return answers;
  }

  async function regardless(perSecond) {
    const [answers, startMs] = [[], performance.now()];
    while (answers.length < perSecond * SECONDS) {
      if (answers.length > (perSecond * (performance.now() - startMs)) / 1000) await sleep(1);
      else answers.push(post());
    }
    return Promise.all(answers);
  }

  const rows = [];
  async function phase(name, load) {
    const answers = await load();
    const having = (status) =>
      answers.filter((answer) => answer.status === status).map(({ ms }) => ms);
    const [taken, shed] = [having(200), having(503)];
    const cells = [
      ...[answers, taken, shed].map(({ length }) => (length * BATCH_SIZE) / SECONDS),
      answers.length - taken.length - shed.length,
      median(taken),
      median(shed),
      peakMegabytesOf(pid),
    ];
    rows.push([name, ...cells.map((cell) => (Number.isNaN(cell) ? "" : cell.toFixed(0)))]);
    return taken.length / SECONDS;
  }
  const capacity = await phase("Before", oneAfterAnother);
  for (const name of ["Ten times", "Ten times still", "And still"])
    await phase(name, () => regardless(10 * capacity));
  await phase("Straight after", oneAfterAnother);
  await pool.close();
  console.log(
    table([
      ["", "Offered/s", "Taken/s", "Shed/s", "Other answers", "200, ms", "503, ms", "Peak MB"],
      ...rows,
    ]),
  );
  if ((await stored()) !== accepted) throw new Error("What is stored is not what was accepted.");
}

await withGateway({ traffic: SMS, holds: true }, measure);
