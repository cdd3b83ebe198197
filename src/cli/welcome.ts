import type { Credential } from "../accounts/credentials.ts";
import { SANDBOX_NUMBER } from "../accounts/senders.ts";

export function welcome(
  url: string,
  sandbox: Credential | undefined,
  token: string | undefined,
): string {
  const dashboard = token
    ? `Its dashboard, by a link that works for a day:\n${url}/dashboard#token=${token}`
    : `Its dashboard is at ${url}/dashboard. To sign in: sendonce token create NAME`;
  const listening = `Sendonce is listening on ${url}\n${dashboard}`;
  if (!sandbox) {
    return `${listening}\nSecrets are shown only once. For a new one: sendonce credential create ACCOUNT`;
  }
  const body = { from: SANDBOX_NUMBER, to: "+15557654321", body: "Hello from Sendonce" };
  return `${listening}

This is a new database, so it has one account, "sandbox". Its secret is shown only now.
Send a pretend text from another terminal:

curl -i ${url}/messaging/send \\
  -H 'x-access-key-id: ${sandbox.accessKeyId}' \\
  -H 'x-secret-access-key: ${sandbox.secretAccessKey}' \\
  -H 'Idempotency-Key: hello-1' \\
  -H 'Content-Type: application/json' \\
  -d '${JSON.stringify(body)}'

Then paste it again: you get the same answer, marked as a replay, and no second text.
`;
}
