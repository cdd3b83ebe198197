// Commands that should take as long on any database, each as a process from start to end.
import { randomUUID } from "node:crypto";
import { SENDER } from "../../test/support/client.ts";
import { strangerOf } from "./fill.ts";
import { each } from "./kinds.ts";

const newKey = () => `--key ${randomUUID()}`;
const newCredential = async ({ run }) => (await run("credential", "create", "bench")).json;

/** Each is its words, or makes them before the clock starts. One that undoes another follows it. */
const LINES = {
  "account create": ({ size }) => `other${size}`,
  "account list": "",
  "account show": "bench",
  "account set": "bench requestsPerSecond=none",
  "account pause": "bench",
  "account resume": "bench",
  "account topup": () => `bench 25 ${newKey()}`,
  "account fee": () => `bench number 1.15 ${newKey()}`,
  "account statement": "bench",
  "credential create": "bench",
  "credential rotate": async (scene) => (await newCredential(scene)).accessKeyId,
  "credential revoke": async (scene) => (await newCredential(scene)).accessKeyId,
  "sender add": "bench +14155550101 --provider main",
  "sender remove": "bench +14155550101",
  "provider list": "",
  "provider pause": "main",
  "provider resume": "main",
  "unknown list": "",
  "unknown resolve": "sent --all",
  "opt-out add": `bench ${strangerOf(99_999_999)}`,
  "opt-out remove": `bench ${strangerOf(99_999_999)}`,
  "inbox show": "bench",
  "inbox set": "bench --business-name Bench",
  "plan list": "",
  "plan set": "starter sms=0.006",
  "token create": "spare",
  "token list": "",
  "token revoke": async ({ run }) => (await run("token", "create", "spare")).json.id,
  log: "",
  "recovery show": "",
  doctor: "",
  send: () => `--from ${SENDER} --to +15557654321 --body Hello ${newKey()}`,
};

export const COMMANDS = Object.fromEntries(
  Object.entries(LINES).map(([name, rest]) => [
    `sendonce ${name}`,
    async (scene) => {
      const line = `${name} ${typeof rest === "string" ? rest : await rest(scene)}`;
      return each(({ run }) => run(...line.trim().split(" ")), 1)(scene);
    },
  ]),
);
