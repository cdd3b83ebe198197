import { expect, test } from "vitest";
import { Config } from "../../src/cli/config.ts";

const twilio = { type: "twilio", accountSid: "AC1", authToken: "hunter2" };
const withMain = (changes) => ({ providers: { main: { ...twilio, ...changes } } });

function load(contents, env = {}) {
  const config = new Config(contents, env);
  return { accept: config.settings().accept, providers: config.createProviders(undefined) };
}

test("settings have defaults, and take values from the environment", () => {
  const { accept, providers } = load(withMain({ concurrency: `\${CALLS}` }), { CALLS: "8" });
  expect(accept).toEqual({ duplicateWaitMs: 2000, maxConnections: 12_000, maxPending: 10_000 });
  expect(providers).toMatchObject([
    { name: "sandbox" },
    { name: "main", concurrency: 8, timeoutMs: 30_000 },
  ]);
});

test.for([
  [{ provider: {} }, "provider is not a setting"],
  [{ providers: ["main"] }, "providers must be"],
  [{ providers: { sandbox: twilio } }, "providers.sandbox is built in"],
  [{ providers: { "a,b": twilio } }, "providers.a,b"],
  [{ accept: { maxPending: "0" } }, "accept.maxPending must be a whole number"],
  [withMain({ type: "pigeon" }), "providers.main.type must be one of: twilio"],
  [withMain({ accountSid: undefined }), "providers.main.accountSid is missing"],
  [withMain({ accountSid: "hunter2" }), "providers.main.accountSid must be"],
  [withMain({ authToken: undefined }), "providers.main.authToken is missing"],
  [withMain({ authToken: `\${UNSET}` }), "providers.main.authToken needs the environment variable"],
  [withMain({ authtoken: "hunter2" }), "providers.main.authtoken is not a setting"],
  [withMain({ apiKeySid: "SK1" }), "providers.main.apiKeySecret is needed"],
  [withMain({ baseUrl: "api.example.com" }), "providers.main.baseUrl must be"],
  [withMain({ baseUrl: "http://[" }), "providers.main.baseUrl must be"],
  [withMain({ timeoutMs: "30s" }), "providers.main.timeoutMs must be"],
  [withMain({ concurrency: "1.5" }), "providers.main.concurrency must be"],
])("%j is refused: %s", ([contents, message]) => {
  expect(() => load(contents)).toThrow(message);
  expect(() => load(contents)).not.toThrow("hunter2");
});
