import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { SENDER } from "./client.ts";
import { sendonce } from "./processes.ts";
import { startWithAccount } from "./system.ts";

/** A system, and `sendonce send --csv` set up to call it. */
export async function startMailing(options) {
  const { system, acme, twilio } = await startWithAccount(options);
  const cwd = system.database.folder;
  const env = {
    SENDONCE_URL: system.nodes[0].url,
    SENDONCE_ACCESS_KEY_ID: acme.credential.accessKeyId,
    SENDONCE_SECRET_ACCESS_KEY: acme.credential.secretAccessKey,
  };
  const args = [
    "send",
    "--csv",
    "list.csv",
    "--from",
    SENDER,
    "--key",
    "sale",
    "--body",
    "Hi {{name}}",
  ];
  return {
    ...{ system, acme, twilio, cwd, env, args },
    save: (content) => writeFileSync(join(cwd, "list.csv"), content),
    /** A flag that is given again takes the place of the usual one. */
    run: (...more) => sendonce([...args, ...more], { cwd, env }),
    results: (file = "list.sale.results.csv") =>
      parse(readFileSync(join(cwd, file)), { bom: true, columns: true }),
    /** All that the provider has been given, as "number text". */
    async texts() {
      await system.drain();
      return twilio.calls.map(({ recipients, text }) => `${recipients} ${text}`).sort();
    },
  };
}

export const numberOf = (n) => `+1555${2_000_000 + n}`;
export const listOf = (people) =>
  `name,phone\n${people.map((n) => `Person ${n},${numberOf(n)}\n`).join("")}`;
export const textsTo = (people) => people.map((n) => `${numberOf(n)} Hi Person ${n}`).sort();
