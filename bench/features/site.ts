// A real server with a provider for texts, one for mail, and a webhook's receiver, all on loopback.
import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { request } from "undici";
import { ACCOUNT_SID, AUTH_TOKEN } from "../../test/fakes/twilio.ts";
import { Client } from "../../test/support/client.ts";
import { freePort } from "../../test/support/ports.ts";
import { EXECUTABLE, sendonce, startProcess } from "../../test/support/processes.ts";
import { startSink } from "../sink.ts";

const COMMAND_TIMEOUT_MS = 600_000;
/** Makes a command say its peak memory as it ends. */
const REPORT_MEMORY = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

export async function openSite(database) {
  const [provider, receiver] = await Promise.all([startSink(), startSink()]);
  const baseUrl = provider.url;
  const providers = {
    main: { type: "twilio", accountSid: ACCOUNT_SID, authToken: AUTH_TOKEN, baseUrl },
    mail: { type: "resend", apiKey: "re_bench", baseUrl },
  };
  const config = { providers, webhooks: { allowNetworks: ["127.0.0.1/32"] } };
  writeFileSync(join(database.folder, "sendonce.yaml"), JSON.stringify(config));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = { SENDONCE_DATABASE: database.location, SENDONCE_PUBLIC_URL: url, SENDONCE_URL: url };
  let server = null;
  let client = null;
  let token = null;

  const site = {
    url,
    database,
    receiver,
    file(name, text) {
      writeFileSync(join(database.folder, name), text);
      return name;
    },

    /** A command that must succeed. Gives its JSON, and its peak memory. */
    async run(...args) {
      const { status, stdout, stderr } = await sendonce([...args, "--json"], {
        cwd: database.folder,
        env: { ...env, NODE_OPTIONS: REPORT_MEMORY },
        timeout: COMMAND_TIMEOUT_MS,
      });
      assert.equal(status, 0, `sendonce ${args.join(" ")}: ${stdout.slice(0, 2000)}${stderr}`);
      const peakKibibytes = Number(stderr.trim().split("\n").at(-1));
      return { json: JSON.parse(stdout), megabytes: (peakKibibytes * 1024) / 1e6 };
    },

    /** A request that must succeed, to whichever API the path names. Gives its JSON, or its text. */
    async call(method, path, content) {
      const bearer = path.startsWith("/admin") ? token : env.SENDONCE_SECRET_ACCESS_KEY;
      const { status, body, text } = await client.request(method, path, content, {
        key: method === "POST" ? randomUUID() : undefined,
        headers: { authorization: `Bearer ${bearer}` },
      });
      assert(status < 300, `${method} ${path}: ${status} ${text}`);
      return body ?? text;
    },
    get: (path) => site.call("GET", path),
    post: (path, content) => site.call("POST", path, content),

    /** For an answer of the admin API so large that holding it would stall this process. */
    async stream(path, content) {
      const { statusCode, body } = await request(url + path, {
        method: content ? "POST" : "GET",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify(content),
      });
      assert.equal(statusCode, 200, path);
      return body;
    },

    async serve(credential) {
      env.SENDONCE_ACCESS_KEY_ID = credential.accessKeyId;
      env.SENDONCE_SECRET_ACCESS_KEY = credential.secretAccessKey;
      token = (await site.run("token", "create", "bench")).json.token;
      const args = [EXECUTABLE, "serve", "--port", String(port), "--log-level", "warn"];
      server = await startProcess(args, { cwd: database.folder, env });
      client = new Client(credential, [server]);
    },

    async close() {
      await server?.stop();
      provider.stop();
      receiver.stop();
    },
  };
  return site;
}
