import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { AUTH_TOKEN, FakeTwilio } from "../fakes/twilio.ts";
import { Client, SENDER } from "./client.ts";
import { EXECUTABLE, sendonce, startProcess } from "./processes.ts";
import { scratchDatabase } from "./scratch-database.ts";

/** A new database and a configuration file, used only through the built executable. */
export async function deploy(providerSettings = {}) {
  const database = await scratchDatabase(inject("postgresUrl"));
  const twilio = await new FakeTwilio().start();
  const env = { SENDONCE_DATABASE: database.location, TWILIO_AUTH_TOKEN: AUTH_TOKEN };
  const where = (extraEnv) => ({ cwd: database.folder, env: { ...env, ...extraEnv } });
  const servers = [];
  onTestFinished(async () => {
    await Promise.all(servers.map((server) => server.stop("SIGKILL")));
    await twilio.stop();
    await database.remove();
  });

  const deployment = {
    database,
    twilio,
    configure: (text) => writeFileSync(join(database.folder, "sendonce.yaml"), text),
    run: (args, extraEnv) => sendonce(args, where(extraEnv)),

    /** Runs a command that must succeed, and gives its JSON. */
    async json(...args) {
      const { status, stdout, stderr } = await deployment.run([...args, "--json"]);
      if (status !== 0) throw new Error(`sendonce ${args.join(" ")}: ${stdout}${stderr}`);
      return JSON.parse(stdout);
    },

    async serve(args = ["--port", "0"], extraEnv = {}) {
      servers.push(await startProcess([EXECUTABLE, "serve", ...args], where(extraEnv)));
      return servers.at(-1);
    },

    /** The account `acme`, with a sender on `main`. The caller fills `nodes`. */
    async client(nodes) {
      const credential = await deployment.json("account", "create", "acme");
      await deployment.json(
        "sender",
        "add",
        "acme",
        SENDER,
        "--channel",
        "sms",
        "--provider",
        "main",
      );
      return new Client(credential, nodes);
    },
  };

  const main = { ...twilio.settings, authToken: `\${TWILIO_AUTH_TOKEN}`, ...providerSettings };
  deployment.configure(JSON.stringify({ providers: { main } }));
  return deployment;
}
